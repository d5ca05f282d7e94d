"""Prints the weights in `suspicion_score.py`: `python -m benchmarks.suspicion.fit CLONES`. Needs numpy."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.suspicion.cases import FITTED_ON, Case, load
from sidecar.memory.freshness.suspicion import Findings, examine
from sidecar.memory.freshness.suspicion_score import Model, Signals

PENALTY, STEPS = 0.5, 12


def findings(case: Case, with_line: bool) -> Findings:
    key = f"findings {with_line}"
    if key not in case:
        case[key] = examine(
            case["note"], case["edit"] if with_line else case["edit"]._replace(written_at=None)
        )
    return case[key]


def fit(cases: Sequence[Case], with_line: bool) -> Model:
    """Logistic regression with a small penalty on the weights, by Newton's method."""
    found = [(findings(case, with_line), case["label"]) for case in cases]
    rows = [(1, *each.signals, label) for each, label in found if each.signals and each.has_line == with_line]
    inputs, labels = np.array(rows)[:, :-1], np.array(rows)[:, -1]
    weights, penalty = np.zeros(inputs.shape[1]), np.diag([0] + [PENALTY] * len(Signals._fields))
    for _ in range(STEPS):
        chances = 1 / (1 + np.exp(-inputs @ weights))
        curvature = (inputs.T * (chances * (1 - chances))) @ inputs + penalty
        weights -= np.linalg.solve(curvature, inputs.T @ (chances - labels) + penalty @ weights)
    bias, *rest = (round(float(each), 1) for each in weights)
    return Model(bias, Signals(*rest))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--cache", type=Path, help="a folder in which to keep the rebuilt cases")
    options = parser.parse_args()
    cases = [case for name in FITTED_ON for case in load(options.clones, name, options.cache)]
    for name, with_line in (("WITHOUT_LINE", False), ("WITH_LINE", True)):
        model = fit(cases, with_line)
        print(f"{name} = Model({model.bias}, Signals{tuple(model.weights)})")


if __name__ == "__main__":
    main()
