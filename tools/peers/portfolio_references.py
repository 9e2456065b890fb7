"""Print the seeded inputs and the answers of scikit-learn and CVXPY that the portfolio tests compare with.

python tools/peers/portfolio_references.py > packages/portfolio/test/fixtures/references.json
"""
import json

import cvxpy as cp
import numpy as np
import sklearn
from sklearn.covariance import LedoitWolf

rng = np.random.default_rng(0)


def market(draws, assets):
    common = 0.045 * rng.normal(size=(draws, 1)) * rng.normal(1, 0.3, assets)
    return np.round(0.008 + common + rng.uniform(0.02, 0.1, assets) * rng.standard_t(5, (draws, assets)), 4)


def ledoit_wolf(returns):
    fit = LedoitWolf().fit(returns)
    return {"returns": returns.tolist(), "intensity": fit.shrinkage_, "covariance": fit.covariance_.ravel().tolist()}


returns = market(90, 12)
held = rng.dirichlet(np.ones(12))
mean, covariance = returns.mean(0), np.cov(returns.T)


def solve(options):
    w, buy, sell, edge = cp.Variable(12), cp.Variable(12, nonneg=True), cp.Variable(12, nonneg=True), cp.Variable()
    constraints = [cp.sum(w) == 1, w - held == buy - sell, w >= options.get("minWeight", 0), w <= options.get("maxWeight", 99)]
    constraints.append(cp.sum(buy + sell) <= options.get("maxTurnover", 99))
    for group in options.get("groups", []):
        total = cp.sum(w[[int(name[1:]) for name in group["ids"]]])
        constraints += [total >= group.get("min", -99), total <= group.get("max", 99)]
    net = mean @ w - (options.get("buyCost", 0) * cp.sum(buy) + options.get("sellCost", 0) * cp.sum(sell)) / 1e4
    constraints.append(net >= options.get("targetReturn", -1))
    variance = cp.quad_form(w, covariance)
    cvar = edge + cp.sum(cp.pos(-returns @ w - edge)) / ((1 - options.get("cvarLevel", 0.95)) * len(returns))
    goal = {
        "mean-variance": cp.Maximize(net - options.get("gamma", 100) / 2 * variance),
        "min-variance": cp.Minimize(variance),
        "mean-cvar": cp.Maximize(net - options.get("cvarAversion", 1) * cvar),
        "min-cvar": cp.Minimize(cvar),
    }[options["objective"]]
    problem = cp.Problem(goal, constraints)
    problem.solve(solver="CLARABEL", tol_gap_abs=1e-13, tol_gap_rel=1e-13, tol_feas=1e-13)
    return {"options": options, "objective": problem.value, "weights": w.value.tolist()}


def max_sharpe(most):
    y = cp.Variable(12, nonneg=True)
    problem = cp.Problem(cp.Minimize(cp.quad_form(y, covariance)), [mean @ y == 1, y <= most * cp.sum(y)])
    problem.solve(solver="CLARABEL", tol_gap_abs=1e-13, tol_gap_rel=1e-13, tol_feas=1e-13)
    options = {"objective": "max-sharpe", "maxWeight": most}
    return {"options": options, "objective": problem.value**-0.5, "weights": (y.value / y.value.sum()).tolist()}


costs = {"buyCost": 7.5, "sellCost": 12.5}
groups = [{"ids": ["a0000", "a0001", "a0002", "a0003"], "min": 0.45}, {"ids": ["a0003", "a0004", "a0005"], "max": 0.1}]
limits = {"minWeight": -0.05, "maxWeight": 0.25, "maxTurnover": 0.8, "groups": groups}
problems = [
    {"objective": "mean-variance", **costs},
    {"objective": "mean-variance", "gamma": 3, "buyCost": 50, "sellCost": 30},
    {"objective": "mean-variance", **costs, **limits},
    {"objective": "min-variance", "targetReturn": float(np.quantile(mean, 0.85)), **costs},
    {"objective": "mean-cvar"},
    {"objective": "mean-cvar", "cvarAversion": 0.2, "cvarLevel": 0.9, **costs, **limits},
    {"objective": "min-cvar", "targetReturn": float(np.quantile(mean, 0.85))},
]
print(
    json.dumps(
        {
            "versions": {"scikit-learn": sklearn.__version__, "cvxpy": cp.__version__},
            "ledoitWolf": [ledoit_wolf(market(*shape)) for shape in [(30, 5), (6, 10), (8, 1)]],
            "returns": returns.tolist(),
            "held": held.tolist(),
            "optima": [solve(options) for options in problems] + [max_sharpe(1), max_sharpe(0.15)],
        }
    )
)
