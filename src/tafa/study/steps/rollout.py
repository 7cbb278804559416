"""Runs one agent on the test rows, through the evaluator, and writes its log."""

import time
from typing import Any

import numpy as np
import pyarrow as pa

from tafa.core import Agent, Array, State, Task, storage
from tafa.core.tables import write_table
from tafa.evaluation.rollout import rollout
from tafa.study.context import Context
from tafa.study.steps.common import load_agent, load_given


def run(job: Context, module: str, test_rows: int | None) -> dict[str, Any]:
    layout, cell = job.layout, job.cell
    problem, common = load_given(layout, cell)
    agent, task, lam = load_agent(layout, cell, module), problem.task, float(cell.lam)
    test = storage.load(layout.data(cell) / "test.npz")
    # Test rows are stored shuffled, so the first ones are a fair sample.
    rows, index = test["rows"][:test_rows], test["index"][:test_rows]

    rollout(agent, problem, problem.valid[:2], fused=True)  # loads the kernels, off the clock
    started = time.process_time()
    log = rollout(agent, problem, rows, fused=True)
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
    write_table(columns, layout.policy(cell) / "rollouts.parquet")

    shared = common.predict(State.reveal(problem.features, rows.x, log.bought))
    companions = {
        f"{name}_reward": rollout(Agent(policy, agent.predictor), problem, rows).reward(lam)
        for name, policy in agent.companions.items()
    }
    return {
        "n_test": len(rows),
        "accuracy": _accuracy(task, log.predictions, rows.y),
        "loss": float(log.loss.mean(dtype=float)),
        "acquisitions": float(log.bought.sum(axis=1).mean()),
        "cost": float(log.cost.mean()),
        "reward": log.reward(lam),
        "shared_accuracy": _accuracy(task, shared, rows.y),
        "shared_loss": float(task.loss(shared, rows.y).mean(dtype=float)),
        "reward_se": float((log.loss + lam * log.cost).std() / np.sqrt(len(rows))),
        "batch_seconds_per_instance": seconds / len(rows),
        **companions,
    }


def _accuracy(task: Task, predictions: Array, y: Array) -> float | None:
    return None if task.is_regression else float((task.answer(predictions) == y).mean())
