// The form. It is given a `step`, which is either the model in the page or a call to the server.

import { billView, chargeOf } from "./bill.mjs";
import { button, element, heading, reasonView, sentence } from "./elements.mjs";
import { TafaError } from "./errors.mjs";
import { Interview } from "./interview.mjs";
import { Question } from "./question.mjs";
import { resultView } from "./result.mjs";

/** @param {string} id */
const region = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

export class Form {
  /** @type {number | null} The place of the earlier screen that is being changed. */
  changing = null;
  /** @type {Map<string, Reply | null>} What is entered, but not yet given. */
  drafts = new Map();
  /** @type {Question[]} */
  questions = [];
  isBusy = false;

  /** @param {Description} description @param {import("./interview.mjs").Step} step */
  constructor(description, step) {
    this.description = description;
    this.step = step;
    this.features = new Map(description.features.map((feature) => [feature.name, feature]));
    this.interview = new Interview(description.model);
  }

  /** Go on with the case that this tab had before a reload, if it had one. */
  open() {
    try {
      const kept = JSON.parse(sessionStorage.getItem(this.storageKey) ?? "");
      this.interview = new Interview(this.description.model, kept.screens, new Map(kept.replies));
      [this.changing, this.drafts] = [kept.changing, new Map(kept.drafts)];
    } catch {
      // Nothing was kept, or the browser allows no storage.
    }
    return this.attempt(() => this.show(this.interview, this.changing));
  }

  get storageKey() {
    return `tafa ${this.description.model}`;
  }

  /** The tab keeps the case until it is closed, so that a shared device does not. */
  keep() {
    const { screens, replies } = this.interview;
    const kept = { screens, replies: [...replies], changing: this.changing };
    try {
      sessionStorage.setItem(
        this.storageKey,
        JSON.stringify({ ...kept, drafts: [...this.drafts] }),
      );
    } catch {
      // The form still works, but a reload will start it afresh.
    }
  }

  /** Run one action at a time, and put any failure beside its cause.
   * @param {() => Promise<unknown>} action */
  async attempt(action) {
    if (this.isBusy) return;
    this.isBusy = true;
    region("screen").setAttribute("aria-busy", "true");
    try {
      await action();
    } catch (error) {
      const refusal = error instanceof TafaError ? error : null;
      const question = this.questions.find(({ feature }) => feature.name === refusal?.feature);
      question?.complain(sentence(String(refusal?.cause)));
      question?.focus();
      if (!question) this.notify(troubleOf(refusal));
    } finally {
      this.isBusy = false;
      region("screen").removeAttribute("aria-busy");
    }
  }

  /** @param {(Node | string)[]} words */
  notify(...words) {
    region("notices").querySelector(".passing")?.remove();
    region("notices").prepend(element("p", { class: "notice passing" }, ...words));
    region("notices").scrollIntoView({ block: "nearest" });
  }

  /** Nothing changes until the model has answered.
   * @param {Interview} interview @param {number | null} changing @param {StepAnswer} [answer] */
  async show(interview, changing, answer) {
    const now = answer ?? (await this.step(interview.request()));
    const asked = changing === null ? now : await this.step(interview.request(changing));
    [this.interview, this.changing, this.questions] = [interview, changing, []];
    this.keep();

    const record = { title: document.title, request: interview.request(), answer: now };
    const restart = () => this.attempt(() => this.restart());
    const result = () => resultView(this.description, now, record, restart);
    region("screen").replaceChildren(asked.done ? result() : this.questionsView(asked));
    region("bill").replaceChildren(this.billView(now.cost, asked.done ? null : restart));
    const remarks = now.remarks.map((text) => element("p", { class: "notice" }, `${text}.`));
    region("notices").replaceChildren(...remarks);
    region("screen").querySelector("h2")?.focus({ preventScroll: true });
    window.scrollTo(0, 0);
  }

  /** @param {string} name */
  featureOf(name) {
    return /** @type {FeatureDescription} */ (this.features.get(name));
  }

  /** @param {StepAnswer} answer */
  questionsView({ order, features, reason }) {
    const { screens, replies } = this.interview;
    const place = this.changing ?? screens.length;
    this.questions = order.map((name, at) => {
      const before = [...features, ...order.slice(0, at)].map((each) => this.featureOf(each));
      const [feature, reply] = [this.featureOf(name), this.drafts.get(name) ?? replies.get(name)];
      return new Question(feature, `question-${at}`, chargeOf(feature, before), reply);
    });
    const [first, isOne] = [screens.slice(0, place).flat().length + 1, order.length === 1];
    const title = isOne ? `Question ${first}` : `Questions ${first} to ${first + order.length - 1}`;
    const isNew = this.changing === null;
    const form = element(
      "form",
      { class: "card", novalidate: "" },
      heading(isNew ? title : `Changing ${title.toLowerCase()}`),
      ...this.questions.map((question) => question.view),
      element(
        "div",
        { class: "actions" },
        element("button", { class: "primary" }, isNew ? "Continue" : "Save the change"),
        !isNew && button("Cancel", () => this.attempt(() => this.leave(null))),
      ),
      reasonView("Why it asks", reason),
    );
    form.addEventListener("input", () => {
      for (const each of this.questions) this.drafts.set(each.feature.name, each.reply());
      this.keep();
    });
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.attempt(() => this.submit(place));
    });
    return form;
  }

  /** @param {number} cost @param {(() => unknown) | null} restart */
  billView(cost, restart) {
    const { screens, replies } = this.interview;
    /** @type {[FeatureDescription, Reply][]} */
    const lines = screens
      .flat()
      .map((name) => [this.featureOf(name), replies.get(name) ?? { kind: "empty" }]);
    /** @param {string} name */
    const change = (name) =>
      this.attempt(async () => {
        await this.leave(screens.findIndex((names) => names.includes(name)));
        this.questions.find(({ feature }) => feature.name === name)?.focus();
      });
    return billView(lines, cost, this.description.max_cost, change, restart);
  }

  /** Turn to an earlier screen, or back to the latest. A change that was not saved is dropped.
   * @param {number | null} place */
  leave(place) {
    if (this.changing !== null) this.dropDrafts();
    return this.show(this.interview, place);
  }

  dropDrafts() {
    for (const { feature } of this.questions) this.drafts.delete(feature.name);
  }

  /** @param {number} place */
  async submit(place) {
    /** @type {Map<string, Reply>} */
    const given = new Map();
    for (const question of this.questions) {
      const reply = question.reply();
      const lack = question.feature.kind === "category" ? "Choose an answer" : "Enter a value";
      question.complain(reply ? "" : `${lack}, or say that you have none.`);
      if (reply) given.set(question.feature.name, reply);
    }
    const open = this.questions.find(({ feature }) => !given.has(feature.name));
    if (open) return open.focus();

    const before = this.interview.screens.flat();
    const { interview, answer } = await this.interview.answered(place, given, this.step);
    this.dropDrafts();
    await this.show(interview, null, answer);
    const dropped = before.filter((name) => !interview.screens.flat().includes(name));
    if (dropped.length) {
      const count =
        dropped.length === 1 ? "One later answer is" : `${dropped.length} later answers are`;
      this.notify(`${count} off the bill for now. You will not be asked anything twice.`);
    }
  }

  async restart() {
    const { interview } = this;
    this.drafts.clear();
    await this.show(new Interview(interview.model), null);
    const undo = () => this.attempt(() => this.show(interview, null));
    this.notify("The last case was cleared. ", button("Undo", undo, { class: "link" }));
  }
}

/** @param {TafaError | null} refusal */
function troubleOf(refusal) {
  if (!refusal) return "The model did not answer. Your answers are kept, so try again or reload.";
  if (refusal.code !== "other_model") return sentence(refusal.message);
  return "The server has another model now. Reload the page to start a new case with it.";
}
