"""Drives the offline form and the server's form in a real browser."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from tafa import AcquisitionClassifier, AcquisitionRegressor, runtime
from tafa.cli import main
from tafa.core.text import money, percent
from tests import interviews
from tests.interviews import MARKUP, TOLERANCE, gap, interview

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
if not CHROMIUM:
    pytest.skip("needs Chromium on the PATH: apt-get install chromium", allow_module_level=True)

from playwright.sync_api import expect, sync_playwright  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:column 'hour' holds times")
X, Y, RISK = interviews.table()
ROWS = [row | {"day": row["day"][:10]} for row in interviews.as_json(X)]
WORDING = {"weight": "What do you weigh?"}
PATIENCE = 60_000  # milliseconds, since the tests fill the cores
QUIET = "--disable-background-networking", "--disable-component-update", "--disable-quic"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The classifier opens with the weight and adapts, and the regression orders all at once."""
    folder, given = tmp_path_factory.mktemp("form"), {"lam": 0.01, "effort": 0.3, "random_state": 0}
    AcquisitionClassifier(**given).fit(X, Y).save(folder / "classes.tafa")
    free = AcquisitionRegressor(**given, prices=[0] * X.shape[1], max_rounds=1)
    free.fit(X, RISK).save(folder / "number.tafa")
    for path in sorted(folder.glob("*.tafa")):
        model = runtime.load(path)
        policy = replace(model.agent.policy, opening=np.array([0]), is_fixed=False, lam=0.02)
        point = replace(model.report.point, agent=replace(model.agent, policy=policy))
        replace(model.at_point(point), columns=replace(model.columns, questions=WORDING)).save(path)
        main(["export", str(path), "--title", MARKUP, "-o", str(path.with_suffix(".html"))])
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return runtime.load(folder / "classes.tafa")


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture(scope="module", params=["offline", "served"])
def address(request, folder):
    if request.param == "offline":
        yield (folder / "classes.html").as_uri()
    else:
        with interviews.server(folder / "classes.tafa", "--title", MARKUP) as port:
            yield f"http://127.0.0.1:{port}/"


@pytest.fixture
def page(browser):
    """A phone's screen, on which no script may fail and nothing may be too wide."""
    with browser.new_page(viewport={"width": 360, "height": 740}) as page:
        page.set_default_timeout(PATIENCE)
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert not errors and page.evaluate("document.documentElement.scrollWidth") <= 360


def question(page, name):
    return page.get_by_role("group", name=WORDING.get(name, name), exact=True)


def enter(page, name, value):
    group = question(page, name)
    group.wait_for()
    if value is None:
        group.get_by_label("Don't know").check()
    elif group.locator("select").count():
        group.locator("select").select_option(label="Something else" if "farm" in value else value)
    elif group.locator(".field").count():
        group.locator(".field input").fill(str(value).removesuffix("%").removesuffix(" kg"))
    else:
        group.get_by_label(str(value), exact=True).check()


def give(page, name, value):
    enter(page, name, value)
    with_screen_changed(page, lambda: page.keyboard.press("Enter"))


def with_screen_changed(page, action):
    old = page.locator("#screen > *").element_handle()
    page.locator("#screen input").first.focus()
    action()
    old.wait_for_element_state("hidden")


def billed(page):
    """Return the labels of the bill's lines, and its total."""
    return page.locator("tbody th .muted").all_inner_texts(), page.locator("#cost").inner_text()


def bill_of(answer):
    return [WORDING.get(name, name) for name in answer["features"]], money(answer["cost"])


def bought(model, row):
    return model.predict_on_demand(row.get).features


def saved(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as a file").click()
    return json.loads(download.value.path().read_text("utf-8"))


def test_a_whole_case_with_a_reload(page, address, model):
    row = next(x for x in ROWS if len(bought(model, x)) >= 3)
    (*asking, (_, last)), requested = interview(model, row), set()
    page.on("request", lambda request: requested.add(request.url))
    page.goto(address)
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    for place, (_, answer) in enumerate(asking):
        (name,) = answer["order"]
        expect(page.get_by_role("heading", name=f"Question {place + 1}")).to_be_focused()
        expect(page.locator(".why")).to_contain_text(f"{name} (costs 1.00)")
        enter(page, name, row[name])
        if place == 2:
            page.reload()  # Even what is entered and not yet given stays.
        expect(page.locator("#cost")).to_have_text(money(answer["cost"]))
        with_screen_changed(page, page.get_by_role("button", name="Continue").click)
    page.reload()
    expect(page.locator(".prediction")).to_have_text(last["prediction"])
    chances = [f"{label}\n{percent(x)}" for label, x in last["probabilities"].items()]
    assert set(page.locator(".chances li").all_inner_texts()) == set(chances)
    assert billed(page) == bill_of(last) and gap(saved(page)["answer"], last) <= TOLERANCE
    assert requested == ({address} if address.startswith("file") else {address, f"{address}step"})

    page.get_by_role("button", name="Start a new case").click()
    expect(page.locator("#cost")).to_have_text("0.00")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".prediction")).to_have_text(last["prediction"])


def test_a_correction_takes_later_answers_off_the_bill_and_remembers_them(page, address, model):
    rows = sorted(ROWS[:60], key=lambda row: len(bought(model, row)))
    pairs = ((row, row | {"weight": weight}) for row in rows for weight in (50, 70, 90))
    row, changed = next((x, y) for x, y in pairs if {*bought(model, x)} - {*bought(model, y)})
    page.goto(address)
    for name in bought(model, row):
        give(page, name, row[name])
    for now in changed, row:
        page.get_by_role("button", name="Change: What do you weigh?").click()
        expect(page.get_by_role("heading", name="Changing question 1")).to_be_visible()
        give(page, "weight", now["weight"])
        for name in (x for x in bought(model, now) if x not in bought(model, row)):
            give(page, name, now[name])
        expect(page.get_by_role("heading", name="Result")).to_be_visible()
        assert billed(page) == bill_of(interview(model, now)[-1][1])


def test_a_bad_value_is_refused_beside_its_field_by_keyboard_alone(page, address, model):
    page.goto(address)
    field, alert = page.get_by_role("textbox", name="weigh? kg"), page.get_by_role("alert")
    expect(page.get_by_role("heading", name="Question 1")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(alert).to_contain_text("Enter a value")
    page.keyboard.type("150 lb\n")
    expect(alert).to_contain_text("'150 lb' is in 'lb', but the column is in 'kg'")
    expect(field).to_be_focused()
    expect(field).to_have_attribute("aria-invalid", "true")
    for key in ("Tab", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("row", name="Not available")).to_contain_text("0.00")
    expect(question(page, *model.step({}, unavailable=["weight"])["order"])).to_be_visible()


def test_a_round_with_each_kind_of_value_ends_in_an_interval(page, folder):
    model, row = runtime.load(folder / "number.tafa"), ROWS[0] | {"dose": None, "weight": 700}
    page.goto((folder / "number.html").as_uri())
    for name, value in row.items():
        enter(page, name, value)
    assert not page.locator("main b, main i").count()
    page.get_by_role("button", name="Continue").click()
    expect(page.locator(".interval")).to_contain_text("90% interval")
    expect(page.get_by_role("status")).to_contain_text("700 kg is far outside")
    assert gap(saved(page)["answer"], model.step(row), model.target.scale) <= TOLERANCE


def test_the_browser_lets_the_offline_form_send_nothing(page, folder):
    page.goto((folder / "classes.html").as_uri())
    assert page.evaluate("fetch('data:,').then(() => 'fetched', () => 'refused')") == "refused"
