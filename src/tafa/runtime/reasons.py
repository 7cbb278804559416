"""Why a case asks for a test, and why it has stopped, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from tafa.core import Array, Features, State
from tafa.core.text import money, percent, rounded
from tafa.evaluation.episodes import LiveEpisode
from tafa.runtime.values.encoding import encode_value

if TYPE_CHECKING:
    from tafa.runtime.model import Model

USUAL_KNOTS = slice(9, -9, 2)  # they span the middle nine tenths of a column's values
FEW_VALUES = 5  # So few are often codes, of which each matters.


def for_asking(model: Model, episode: LiveEpisode, now: Array, order: list[int]) -> str:
    """It tries each test's usual results on the predictor, one test at a time."""
    lines, paid = [_standing(model, now)], episode.bill.paid.copy()
    for feature in order:
        price = model.prices.next_price(paid)[0, feature]
        paid[0, feature] = True
        charge = f"costs {money(price)}" if price else "free"
        effect = _effect(model, now, _possible_predictions(model, episode.state, feature))
        lines.append(f"{model.features.names[feature]} ({charge}): {effect}.")
    return "\n".join(lines)


def for_stopping(model: Model, episode: LiveEpisode, now: Array, rounds: int) -> str:
    prices, is_left = model.prices, ~episode.state.bought[0]
    if not is_left.any():
        cause = "It has every feature."
    elif episode.bill.offers.min() == np.inf:
        cause = f"Any further test would take the cost past {prices.cap:g}."
        if episode.state.unavailable is not None:
            within = f" within {prices.cap:g}" if prices.cap < np.inf else ""
            cause = f"No further test can be had{within}."
    elif model.max_rounds and rounds >= model.max_rounds:
        cause = f"It has had {'its one round' if rounds == 1 else f'its {rounds} rounds'} of tests."
    elif model.is_protocol:
        cause = "It has reached an end of the protocol."
    else:
        within = " within the cap" if prices.cap < np.inf else ""
        cause = f"The policy does not expect any further test{within} to be worth its price."
    return f"{_standing(model, now)} {cause}"


def _standing(model: Model, now: Array) -> str:
    target = model.target
    answer = target.answer(now)[0]
    if not target.classes:
        return f"The prediction is {rounded(answer, target.scale / 10)}."
    watched = target.watched(now[0])
    chance = f"The chance of '{target.classes[watched]}' is {percent(now[0, watched])}"
    if target.error_costs is None:
        return f"{chance}, so the answer is '{answer}'."
    risk = money((now @ target.error_costs)[0, target.choices(now)[0]])
    return f"{chance}, so the answer is '{answer}', and errors are expected to cost {risk}."


def _effect(model: Model, now: Array, possible: Array) -> str:
    target = model.target
    if not target.classes:
        low, high = (
            rounded(x, target.scale / 10) for x in np.sort(target.answer(possible))[[0, -1]]
        )
        span, change = f"the prediction between {low} and {high}", ""
    else:
        low, high = map(percent, np.sort(possible[:, target.watched(now[0])])[[0, -1]])
        span = f"that chance between {low} and {high}"
        changes = (target.answer(possible) != target.answer(now)).any()
        change = (
            ", and some would change the answer"
            if changes
            else ", so it can change the answer only with other tests or an unusual result"
        )
    if low == high:
        return "its usual results would change little alone, so it can help only with other tests"
    return f"its usual results would put {span}{change}"


def usual_numbers(features: Features, feature: int) -> list[float]:
    """Return all of a feature's values if it has few, and otherwise some of the usual ones."""
    assert features.knots is not None
    knots = features.knots[slice(*features.starts[feature : feature + 2]), 0]
    is_few = len(np.unique(knots)) <= FEW_VALUES
    return np.unique(knots if is_few else knots[:, USUAL_KNOTS]).tolist()


def _possible_predictions(model: Model, state: State, feature: int) -> Array:
    features = model.features
    columns = slice(*features.starts[feature : feature + 2])
    if features.levels[feature]:
        values = features.codes(feature)
    else:
        usual = usual_numbers(features, feature)
        values = np.array([encode_value(features, feature, each) for each in usual])
    x, bought = state.with_blanks().repeat(len(values), axis=0), state.bought[0].copy()
    x[:, columns], bought[feature] = values, True
    return model.agent.predictor.predict(State.reveal(features, x, bought))
