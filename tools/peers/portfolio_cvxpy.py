"""Solve the portfolio problem in a folder with CVXPY. Prints one JSON line: each solver's time and objective.

The folder holds problem.json, and the float64 files mean and matrix (a covariance, or scenarios). bench-portfolio writes them.
"""
import json
import sys
import time
from pathlib import Path

import cvxpy as cp
import numpy as np

# CVXPY multiplies infinite bounds by zero while it builds the CVaR problem, and NumPy would warn each time.
np.seterr(invalid="ignore")
folder = Path(sys.argv[1])
settings = json.loads((folder / "problem.json").read_text())
mean = np.fromfile(folder / "mean")
assets = len(mean)
matrix = np.fromfile(folder / "matrix").reshape(-1, assets)


def build():
    w = cp.Variable(assets)
    constraints = [cp.sum(w) == 1, w >= 0]
    objective = mean @ w
    if "cvarAversion" in settings:
        edge = cp.Variable()
        cvar = edge + cp.sum(cp.pos(-matrix @ w - edge)) / (0.05 * len(matrix))
        objective -= settings["cvarAversion"] * cvar
    else:
        objective -= settings["gamma"] / 2 * cp.quad_form(w, cp.psd_wrap(matrix))
    if "maxWeight" in settings:
        constraints.append(w <= settings["maxWeight"])
    if "held" in settings:
        buy, sell = cp.Variable(assets, nonneg=True), cp.Variable(assets, nonneg=True)
        constraints.append(w - np.array(settings["held"]["weights"]) == buy - sell)
        objective -= (settings["buyCost"] * cp.sum(buy) + settings["sellCost"] * cp.sum(sell)) / 1e4
    return cp.Problem(cp.Maximize(objective), constraints)


report = []
for solver in ("CLARABEL", "HIGHS") if "cvarAversion" in settings else ("CLARABEL", "OSQP"):
    whole, inside = [], []
    for _ in range(int(sys.argv[2])):
        start = time.perf_counter()
        problem = build()
        problem.solve(solver=solver)
        whole.append(time.perf_counter() - start)
        inside.append(problem.solver_stats.solve_time)
    report.append(
        {"solver": solver, "ms": 1e3 * np.median(whole), "solverOnlyMs": 1e3 * np.median(inside), "objective": problem.value}
    )
print(json.dumps(report))
