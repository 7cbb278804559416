"""The only steps that see test rows: running a policy on them, and timing it."""

import time
from typing import Any

import numpy as np
import pyarrow as pa

from tafa.core import Agent, State, storage
from tafa.core.tables import write_table
from tafa.evaluation import rollout as evaluator
from tafa.evaluation.scores import class_scores, purchases_needed
from tafa.evaluation.timing import seconds_per_case
from tafa.study.results.layout import Point
from tafa.study.steps import Context
from tafa.study.steps.fitting import load_given

VALID_ROWS = 1000  # More would add much to the time of a slow policy.


def rollout(job: Context, test_rows: int | None) -> dict[str, Any]:
    problem, common = load_given(job.layout, job.cell)
    agent, task = storage.load(job.folder / "agent.npz"), problem.task
    lam, test = (
        Point.parse(job.cell.point).lam,
        storage.load(job.layout.data(job.cell) / "test.npz"),
    )
    # Test rows are stored shuffled, so the first ones are a fair sample.
    rows, index = test["rows"][:test_rows], test["index"][:test_rows]

    relevant = test.get("relevant")
    valid = problem.valid[: min(test_rows or VALID_ROWS, VALID_ROWS)]

    evaluator.rollout(agent, problem, problem.valid[:2], fused=True)  # loads kernels, off the clock
    started = time.process_time()
    log = evaluator.rollout(agent, problem, rows, fused=True)
    seconds = time.process_time() - started

    ends = np.cumsum([0, *map(len, log.purchases)]).astype(np.int32)
    columns = {
        "row": index,
        "label": rows.y,
        "prediction": task.answer(log.predictions),
        "loss": log.loss.astype(float),
        "cost": log.cost,
        "features": pa.ListArray.from_arrays(ends, np.concatenate(log.purchases)),
    }
    for label in range(task.n_classes):
        columns[f"p{label}"] = log.predictions[:, label].astype(np.float32)
    shared = common.predict(State.reveal(problem.features, rows.x, log.bought))
    columns["shared_prediction"] = task.answer(shared)
    columns["shared_loss"] = task.loss(shared, rows.y).astype(float)
    write_table(columns, job.folder / "rollouts.parquet")

    companions = {
        f"{name}_reward": evaluator.rollout(Agent(policy, agent.predictor), problem, rows).reward(
            lam
        )
        for name, policy in agent.companions.items()
    }
    return {
        "n_test": len(rows),
        **class_scores(task, log.predictions, rows.y),
        "loss": float(log.loss.mean(dtype=float)),
        "acquisitions": float(log.bought.sum(axis=1).mean()),
        "cost": float(log.cost.mean()),
        "reward": log.reward(lam),
        **{f"shared_{name}": x for name, x in class_scores(task, shared, rows.y).items()},
        "shared_loss": float(columns["shared_loss"].mean()),
        **({} if relevant is None else purchases_needed(log.purchases, relevant[:test_rows])),
        "valid_reward": evaluator.rollout(agent, problem, valid, fused=True).reward(lam),
        "reward_se": float(log.rewards(lam).std() / np.sqrt(len(rows))),
        "batch_seconds_per_instance": seconds / len(rows),
        **companions,
    }


def timing(job: Context, policies: list[list[str]], seconds: float) -> None:
    """Time all the policies of one method, one case at a time."""
    problem, test = (
        storage.load(job.layout.data(job.cell) / f"{name}.npz") for name in ("problem", "test")
    )
    rows = []
    for variant, point in policies:
        agent, (lam, cap) = (
            storage.load(job.folder / variant / point / "agent.npz"),
            Point.parse(point),
        )
        mean, cases = seconds_per_case(agent, problem.capped(cap), test["rows"].x, seconds)
        policy = {"variant": variant, "lam": lam, "max_cost": cap}
        rows.append(policy | {"cases": cases, "seconds_per_instance": mean})
    write_table(rows, job.folder / "timings.parquet")
