"""The stateless step: what it means in Python, and that the module and the server give the same."""

import json
import re
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest

from tafa import AcquisitionClassifier, AcquisitionRegressor, runtime
from tafa.core import Agent, Prices, TafaError
from tafa.core.decisions import TiltedTask
from tafa.networks.network import Network
from tafa.runtime.lookahead import LookaheadPolicy, ValueNetwork
from tafa.runtime.old_prices import AtOldPrices
from tafa.serve import bundles, packing, schemas
from tafa.serve.api import MOST_BYTES
from tests import interviews
from tests.interviews import MARKUP, TOLERANCE, gap, in_node, in_python, interview, over_http

X, Y, RISK = interviews.table()
NAMES, ROWS = list(X), interviews.as_json(X)
PRICE_FILE = "feature,price,panel,panel_fee,Question\n" + "\n".join(
    [
        'WEIGHT,1,,,"What do you weigh, in kg?"',
        "share,0.1,lab,0.5,",
        "dose,0.2,lab,0.5,",
        *(f"{name},1,,," for name in NAMES[3:]),
    ]
)
ERROR_COSTS = {
    true: {**{said: 100 * (said != true) for said in set(Y)}, "refer": 35} for true in set(Y)
}
FORMAT1 = Path(__file__).with_name("format1")
pytestmark = pytest.mark.filterwarnings("ignore:column 'hour' holds times")
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js on the PATH")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("step")
    (folder / "prices.csv").write_text(PRICE_FILE)
    given = {"prices": folder / "prices.csv", "effort": 0.3, "random_state": 0}
    rules = {"max_rounds": 2, "max_cost": 5.5, "requires": {"day": ["weight"], "dose": ["day"]}}
    plain = AcquisitionClassifier(**given, lam=0.01).fit(X, Y)
    ruled = AcquisitionClassifier(**given, **rules, error_costs=ERROR_COSTS).fit(X, Y)
    number = AcquisitionRegressor(**given, lam=0.01).fit(X, RISK)
    fitted = {"plain": plain, "ruled": ruled, "number": number}
    fitted |= {f"{name}-protocol": each.protocol() for name, each in fitted.items()}
    fitted |= {"moved": plain.at(budget=2), "repriced": ruled.at(prices={"weight": 2})}
    for name, each in fitted.items():
        each.save(folder / f"{name}.tafa")
    return folder


@pytest.fixture(scope="module")
def models(folder):
    return {path.stem: runtime.load(path) for path in sorted(folder.glob("*.tafa"))}


@pytest.fixture(scope="module")
def port(folder):
    with (
        (folder / "server.log").open("w") as log,
        interviews.server(folder / "ruled.tafa", log=log) as port,
    ):
        yield port


def test_steps_buy_and_answer_as_a_live_case_does(models):
    for model in models.values():
        for row in ROWS[:4]:
            case, (*_, (_, last)) = model.predict_on_demand(row.get), interview(model, row)
            expected = [case.features, case.prediction, pytest.approx(case.cost), case.reason]
            assert [last[key] for key in ("features", "prediction", "cost", "reason")] == expected


def test_a_part_of_a_round_leaves_the_rest_ordered(models):
    model = models["ruled"]
    first, *rest = model.step({})["order"]
    assert rest and model.step({first: None})["order"] == rest


def test_a_result_that_was_not_asked_for_is_paid_for_and_a_known_one_is_free(models):
    model = models["plain"]
    assert "code" not in model.step({})["order"]
    paid, free = model.step({"code": 5}), model.step({}, known={"code": 5})
    assert (paid["cost"], paid["features"], free["cost"], free["features"]) == (1, ["code"], 0, [])
    assert paid["probabilities"] == free["probabilities"] != model.step({})["probabilities"]


def test_an_empty_result_is_charged_and_an_unavailable_test_is_not(models):
    model = models["plain"]
    (first,) = model.step({})["order"]
    empty, lacking = model.step({first: None}), model.step({}, unavailable=[first])
    assert empty["cost"] > 0 == lacking["cost"] and first not in empty["order"] + lacking["order"]


def test_the_order_of_the_keys_changes_nothing(models):
    results = {name: ROWS[0][name] for name in ("dose", "code", "day", "weight")}
    for model in models["plain"], models["ruled"]:
        assert model.step(results) == model.step(dict(reversed(results.items())))


@pytest.mark.filterwarnings("error")
def test_a_doubtful_value_gets_a_remark_and_no_warning(models):
    (remark,) = models["plain"].step({}, known={"weight": 7000})["remarks"]
    assert remark.startswith("'weight': 7000 kg is far outside")


def test_an_unavailable_test_voids_a_guaranteed_recall(models):
    model = replace(models["plain"], target=replace(models["plain"].target, floors=[[1, 0.2]]))
    assert not model.step({})["remarks"]
    assert "void" in model.step({}, unavailable=["dose"])["remarks"][0]


def test_a_price_files_questions_reach_the_model_and_stay(models, folder, run):
    wording = {"weight": "What do you weigh, in kg?"}
    assert all(model.columns.questions == wording for model in models.values())
    X.iloc[:80, :3].assign(y=Y[:80]).to_csv(folder / "cases.csv", index=False)
    (folder / "few.csv").write_text("\n".join(PRICE_FILE.splitlines()[:4]))
    (folder / "new.csv").write_text("feature,price,question\ndose,3,How much?")
    run(*"fit cases.csv --target y --prices few.csv --effort 0.1 -o few.model".split())  # noqa: SIM905
    run("at", "few.model", "--prices", "new.csv", "-o", "new.model")
    assert runtime.load(folder / "new.model").columns.questions == wording | {"dose": "How much?"}


def random_prices(rng):
    """Few distinct amounts make ties, and 0.1 + 0.2 tries a cap of 0.3."""
    count, order = len(NAMES), rng.permutation(len(NAMES))
    panels = {tuple(order[:3]): rng.choice([0, 0.5]), tuple(order[3:5]): 1}
    cap = rng.choice([0.3, 2, 4, np.inf, np.inf])
    prices = Prices.of(rng.choice([0, 0.1, 0.2, 1, 1, 1], count), panels, cap)
    requires = np.tril(rng.random((count, count)) < 0.1, -1)[np.ix_(order, order)]
    return replace(prices, requires=requires if rng.random() < 0.6 else None)


def with_ties(network, share, rng):
    """Return a value network that gives this share of the features the very same worth."""
    count, weights, biases = len(NAMES), network.weights[-1].copy(), network.biases[-1].copy()
    for tied in np.flatnonzero(rng.random(count) < share) + np.array([[0], [count]]):
        weights[..., tied], biases[..., tied] = 0, rng.choice([-20, -12, -2, 1])
    biases[..., -1] += 3  # Waiting for a round's results then matters more often.
    return Network([*network.weights[:-1], weights], [*network.biases[:-1], biases])


def variant(model, rng):
    """Return the model with any settings that a fit or `at` could give, which spares the fits."""
    policy, prices, target = model.agent.policy, random_prices(rng), model.target
    network = with_ties(policy.values.network, rng.choice([0, 0.7]), rng)
    values = replace(policy.values, network=network)
    if target.classes and target.error_costs is None and rng.random() < 0.5:
        tilted = TiltedTask(3, weights=np.array([0.1, 8, 0.1]))
        values = replace(values, guide=replace(values.guide, task=tilted))
        target = replace(target, floors=[[1, 0.2], [0, 0.3]])
    policy = replace(
        policy,
        values=values,
        lam=policy.lam * float(rng.choice([0.3, 1, 3])),
        foresight=float(rng.choice([0, 0.3, 1])),
        hope=float(rng.choice([0, 0.5, 1, 2])),
        opening=rng.permutation(len(NAMES))[: rng.integers(3)],
        is_fixed=bool(rng.random() < 0.2),
        idle=rng.permutation(len(NAMES))[: rng.integers(3)],
        fallbacks=[],
    )
    others = (replace(policy, hope=1.0, opening=rng.permutation(len(NAMES))[:1]) for _ in range(4))
    policy = replace(policy, fallbacks=list(zip(rng.permutation(len(NAMES)), others, strict=False)))
    if rng.random() < 0.3:
        policy = AtOldPrices(policy, replace(random_prices(rng), requires=prices.requires))
    point = replace(model.report.point, agent=Agent(policy, model.agent.predictor))
    return replace(model.at_point(point), prices=prices, target=target)


def random_steps(model, rng):
    """Return whole cases with blanks, and requests with any results, which may break a rule."""
    steps = []
    for number in rng.integers(len(ROWS), size=3):
        row = {name: None if rng.random() < 0.2 else x for name, x in ROWS[number].items()}
        known, lacking = (rng.permutation(NAMES)[: rng.integers(3)].tolist() for _ in range(2))
        start = {"known": {name: row[name] for name in known}, "unavailable": lacking}
        steps += interview(model, row, **start)
        for given in steps[-1][0]["results"], row:
            request = start | {"results": {x: row[x] for x in given if rng.random() < 0.4}}
            steps.append((request, in_python(model, request)))
    return steps


def check_in_node(folder, models, steps):
    """Each model has a list of requests with Python's answers. Return the pairs of answers."""
    paths = [folder / f"{number}.mjs" for number in range(len(models))]
    for path, model in zip(paths, models, strict=True):
        path.write_text(bundles.module(model), "utf-8")
    jobs = [(path, [request for request, _ in own]) for path, own in zip(paths, steps, strict=True)]
    pairs = []
    for model, own, found in zip(models, steps, in_node(*jobs), strict=True):
        for (request, ours), theirs in zip(own, found["answers"], strict=True):
            assert gap(ours, theirs, model.target.scale) <= TOLERANCE, (request, ours, theirs)
            pairs.append((ours, theirs))
    return pairs


@needs_node
def test_the_module_buys_and_answers_as_python_does(models, tmp_path):
    rng = np.random.default_rng(0)
    variants = [variant(models[name], rng) for name in ("plain", "ruled", "number") * 6]
    every = [*models.values(), *variants]
    pairs = check_in_node(tmp_path, every, [random_steps(model, rng) for model in every])
    reasons = [(ours["reason"], theirs["reason"]) for ours, theirs in pairs if "reason" in ours]
    # A figure that lies within the tolerance of a rounding boundary may go either way.
    assert len(reasons) > 300 and np.mean([ours == theirs for ours, theirs in reasons]) > 0.99
    causes = " ".join(ours.get("cause", "") for ours, _ in pairs)
    assert all(x in causes for x in ("requires", "unavailable", "past", "both known"))


VALUES = [
    *(None, True, False, 0, 1, 2, 5.0, 0.5, 45, 71.5, -3, 1e300, 19875, 45444, 20240601, [1], {}),
    *"|?|NA|n.a.|-|abc|71|71.|71,5|1,234|1.234,5|1 234|71 kg|71KG|71 lb|(71)|71-|−5|<60".split("|"),  # noqa: SIM905
    *("45%", "45 %", "0,45", "$5", "5th", "1e999", "7.15e1", "７１", "TRUE", "false", "2.0", "002"),  # noqa: RUF001
    *("2024-06-01", "2024-06-01T12:30:00Z", "2024-06-01 01:00+02:00", "2024-02-30", "2024-06"),
    *("1.6.2024", "13/6/24", "6/13/2024", "1/6/2024", "1 Jun 2024", "June 1, 2024", "1999-01-01"),
    *("12:30", "1:30 pm", "12:30:15.5", "49:30", "2 days 01:00:00", "-1 day, 23:00:00", "12:61"),
    *("mid", " MID. ", "med", 'GRÖSSE "X"', "ye\u200bs", "town 3", "Town  3", "x" * 70, MARKUP),
]
REQUESTS = [
    *([], {}, {"results": []}, {"results": {}, "known": 3}, {"results": {}, "result": {}}),
    *({"results": {}, "unavailable": x} for x in ("dose", [3], ["doses"], ["DOSE"], None)),
    *({"results": x} for x in ({"wieght": 1}, {"zzz": 1}, {"dose": 1, "Dose": 2}, {" DOSE": 1})),
    {"results": {}, "model": "another"},
]


@needs_node
def test_the_module_reads_and_refuses_what_python_does(models, tmp_path):
    model, columns = models["number"], models["number"].columns
    european = [replace(x, decimal=",", date_order="dmy") for x in columns.spellings]
    every = [model, replace(model, columns=replace(columns, spellings=european, missing=["45"]))]
    # Without the other tests on offer, the policy and its reason take no time.
    given = [{name: value} for name in NAMES for value in VALUES]
    requests = [{"results": {}, "known": x, "unavailable": NAMES} for x in given] + REQUESTS
    steps = [[(request, in_python(each, request)) for request in requests] for each in every]
    codes = {ours.get("code") for ours, _ in check_in_node(tmp_path, every, steps)}
    assert codes >= {None, "ambiguous", "wrong_kind", "wrong_unit", "unknown_level", "other_model"}


def test_the_export_names_every_field_of_the_parts_that_it_packs():
    """A field that it left out would make the module decide otherwise, and say nothing."""
    source = Path(packing.__file__).read_text("utf-8")
    policies = LookaheadPolicy, ValueNetwork, AtOldPrices
    for part in (
        *policies,
        packing.Blend,
        packing.Committee,
        packing.Gaussian,
        packing.BoostedTrees,
    ):
        assert [x.name for x in fields(part) if not re.search(rf'[."]{x.name}\b', source)] == []


def test_a_threshold_in_single_precision_parts_the_values_as_before():
    values = np.random.default_rng(0).normal(size=200).astype(np.float32)
    thresholds = np.concatenate([values.astype(float) + shift for shift in (-1e-9, 0, 1e-9)])
    thresholds = np.append(thresholds, [1e300, np.inf])
    narrow = packing._single_below(thresholds)
    assert narrow.dtype == np.float32 and np.isfinite(narrow).all()
    assert ((values[:, None] > narrow) == (values[:, None] > thresholds)).all()


@needs_node
def test_the_command_exports_a_module_that_describes_its_features(run, folder):
    assert "Saved the module to m.mjs" in run("export", "ruled.tafa", "-o", "m.mjs").out
    code = "import('./m.mjs').then(m => console.log(JSON.stringify([m.description, m.features])))"
    description, features = json.loads(subprocess.check_output(["node", "-e", code], cwd=folder))
    assert schemas.Description(**description).further_answers == ["refer"]
    weight, _, dose, day, *_, town, code = features
    assert weight["unit"] == "kg" and 45 < weight["usual"][0] < 60 < 80 < weight["usual"][1] < 95
    assert (dose["panel"], dose["requires"]) == ({"name": "lab", "fee": 0.5}, ["day"])
    assert re.fullmatch(r"2024-\d\d-\d\d to 2024-\d\d-\d\d", day["hint"])
    assert town["takes_other_levels"] and code["hint"] == "1, 2 or 5"
    assert town["levels"][:3] == ["town 0", "town 1", "town 2"]
    assert "farm " not in (folder / "m.mjs").read_text("utf-8")


def test_what_cannot_be_exported_is_refused_with_the_reason(models, run, folder):
    models["plain"].at_point(runtime.load(FORMAT1 / "cegb.tafa").report.point).save(folder / "cegb")

    def refusal(model, *flags):
        return run("export", model, *(flags or ("-o", "no.mjs")), status=1).err

    assert "holds training rows" in refusal(FORMAT1 / "tafa-plus.tafa")
    assert "its method is cegb" in refusal("cegb")
    assert "an earlier release" in refusal(FORMAT1 / "default-small.tafa")
    assert "a form ends in .html" in refusal("plain.tafa", "-o", "no.pdf")
    assert "--title" in refusal("plain.tafa", "-o", "no.mjs", "--title", "A")
    assert not list(folder.glob("no.*"))
    run("export", FORMAT1 / "default-protocol.tafa", "-o", "old.html")


def test_the_server_answers_as_python_does_to_many_clients_at_once(models, port):
    model = models["ruled"]
    steps = random_steps(model, np.random.default_rng(0))
    steps += [(request, in_python(model, request)) for request in REQUESTS]
    with ThreadPoolExecutor(len(steps)) as pool:
        found = list(pool.map(lambda step: over_http(port, "/step", step[0]), steps))
    assert [answer for _, answer in found] == [answer for _, answer in steps]
    for status, answer in found:
        assert status == {None: 200, "other_model": 409}.get(answer.get("code"), 422)
        shape = schemas.Step if status == 200 else schemas.Problem
        assert shape(**answer).model_dump(mode="json") == answer


def test_the_server_describes_itself(models, port):
    identity = models["ruled"].identity
    assert over_http(port, "/health") == (200, {"status": "ok", "model": identity})
    assert over_http(port, "/step", {"results": {}, "model": identity})[0] == 200
    described = over_http(port, "/model")[1]
    assert schemas.Description(**described).model_dump(mode="json") == described
    paths = over_http(port, "/openapi.json")[1]["paths"]
    body = paths["/step"]["post"]["requestBody"]["content"]["application/json"]["schema"]
    assert set(paths) == {"/", "/step", "/model", "/health"}
    assert list(body["properties"]["results"]["properties"]) == NAMES


def test_a_bad_value_is_refused_by_name_and_no_value_is_logged(port, folder):
    status, problem = over_http(port, "/step?secret", {"results": {"weight": "secret"}})
    assert (status, problem["feature"]) == (422, "weight")
    assert problem["cause"] == "'secret' is not a number"
    assert over_http(port, "/step", {"results": {"weight": 98765}})[1]["remarks"]
    for body in (b"secret", b"\xff", b"[" * 100_000, b'{"results": {"weight": Infinity}}'):
        assert over_http(port, "/step", body)[0] == 422
    assert (folder / "server.log").read_text() == ""


@pytest.mark.parametrize(
    "start",
    [
        f"Content-Length: {MOST_BYTES + 1}\r\n\r\n",
        f"Transfer-Encoding: chunked\r\n\r\n{2 * MOST_BYTES:x}\r\n{' ' * (MOST_BYTES + 1)}",
    ],
    ids=["declared", "chunked"],
)
def test_a_large_body_is_refused_before_it_is_all_there(port, start):
    with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
        connection.sendall(f"POST /step HTTP/1.1\r\nHost: localhost\r\n{start}".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_server_that_cannot_start_says_why(run, port, monkeypatch):
    assert f"port {port}: Address" in run("serve", "plain.tafa", "--port", port, status=1).err
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "pip install fastapi uvicorn" in run("serve", "plain.tafa", status=1).err


def test_serving_and_exporting_need_no_library_for_tables(folder):
    absent = "pandas", "pyarrow", "sklearn", "numba", "scipy", "jinja2", "bs4"
    code = f"""
import sys
sys.modules.update(dict.fromkeys({absent}))
import tafa.cli.serve, tafa.serve.api
sys.exit(tafa.cli.main(["export", "plain.tafa", "-o", "least.html"]))
"""
    subprocess.run([sys.executable, "-c", code], cwd=folder, check=True)


def test_a_model_that_takes_no_known_values_refuses_them(models):
    with pytest.raises(TafaError, match="known from the start"):
        replace(models["plain"], takes_known=False).step({}, {"code": 1})
