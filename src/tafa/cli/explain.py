"""tafa explain"""

from argparse import Namespace

from tafa.core.text import aligned, money
from tafa.estimator.moving import protocol_of
from tafa.estimator.wording import path_of, summary
from tafa.runtime.intervals import OUTDATED
from tafa.runtime.loading import load_model
from tafa.templates.screening import ScreenedPolicy
from tafa.trees.policy import TreePolicy
from tafa.trees.rules import rules


def run(arguments: Namespace) -> None:
    model = load_model(arguments.model)
    names, usage, prices = model.features.names, model.report.point.usage, model.prices
    print(summary(model), end="\n\n")
    if model.report.curve:
        print(summary(protocol_of(model)), end="\n\n")
    print(f"On its own table a case cost {money(usage.mean_cost)} on average.", end=" ")
    print(f"Buying everything costs {money(prices.total)}.\n")
    alone = prices.alone
    rows = [[names[j], money(alone[j]), f"{usage.shares[j]:.1%}"] for j in usage.by_share]
    print(aligned([["feature", "price alone", "bought for"], *rows]))
    print("\nThe commonest paths:")
    for path, share in usage.paths:
        print(f"{share:7.1%}  {path_of(model, path)}")
    policy = model.agent.policy
    policy = policy.inner if isinstance(policy, ScreenedPolicy) else policy
    if isinstance(policy, TreePolicy):
        print(f"\nThe model's own rules, in full:\n{rules(policy)}")
    if not (model.report.curve or model.is_protocol):
        print(f"\nFor a protocol that fits on a page, refit it: {OUTDATED}.")
