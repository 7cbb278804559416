"""Chooses the rule for a case that cannot have one of the tests on which a policy relies.

With costs of errors, a policy buys many tests only for the sake of later ones. The value network
takes those to be available, so its own rule would go on paving the way for a test that never comes.
"""

from dataclasses import replace

import numpy as np

from tafa.core.decisions import DecisionTask
from tafa.methods.auto.choosing import Choice, Chooser
from tafa.methods.auto.prepared import Prepared
from tafa.methods.auto.rules import MARKUP

PROHIBITIVE = 1e6  # times the price of everything


def with_fallbacks(chooser: Chooser, choice: Choice) -> Choice:
    shared, problem = chooser.shared.on_few_rows(), chooser.shared.problem
    if not isinstance(problem.task, DecisionTask):
        return choice
    prices, fallbacks = problem.prices, []
    lam = chooser.lam if chooser.budget == np.inf else choice.rule.lam / MARKUP
    for feature in shared.commonest(choice.rule):
        price = prices.price.copy()
        price[feature] = PROHIBITIVE * prices.total
        without = replace(prices, price=price, cap=min(prices.cap, prices.total))
        folds = [replace(x, problem=replace(x.problem, prices=without)) for x in shared.folds]
        rule = Chooser(Prepared(folds, shared.whole), lam).best_rule()
        fallbacks.append([feature, rule.policy(shared.whole, folds[0].problem)])
    policy = replace(choice.rule.policy(shared.whole, problem), fallbacks=fallbacks)
    return choice._replace(agent=replace(choice.agent, policy=policy))
