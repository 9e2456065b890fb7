"""Three commands as a Python user would script them. bench-commands times the whole process.

  inspect PANEL              counts, gaps and means of a long CSV
  optimize MEAN COVARIANCE   long-only mean-variance at gamma 100
  backtest WIDE              the same each month, on Ledoit-Wolf's covariance of the 60 months before
Each imports only what it needs, and prints one JSON line.
"""
import json
import sys

import pandas as pd


def inspect(file):
    table = pd.read_csv(file, engine="pyarrow")
    numbers = table.select_dtypes("number")
    return {"assets": table["id"].nunique(), "gaps": numbers.isna().sum().to_dict(), "means": numbers.mean().to_dict()}


def solve(mean, covariance):
    import cvxpy as cp

    w = cp.Variable(len(mean))
    utility = mean @ w - 50 * cp.quad_form(w, cp.psd_wrap(covariance))
    cp.Problem(cp.Maximize(utility), [cp.sum(w) == 1, w >= 0]).solve(solver="OSQP")
    return w.value


def optimize(mean_file, covariance_file):
    mean = pd.read_csv(mean_file, index_col=0)["mean"]
    return dict(zip(mean.index, solve(mean.to_numpy(), pd.read_csv(covariance_file, index_col=0).to_numpy())))


def backtest(file):
    from sklearn.covariance import ledoit_wolf

    returns = pd.read_csv(file, index_col=0).to_numpy()
    windows = [returns[t - 60 : t] for t in range(60, len(returns))]
    return [earned @ solve(past.mean(0), ledoit_wolf(past)[0]) for past, earned in zip(windows, returns[60:])]


print(json.dumps({"inspect": inspect, "optimize": optimize, "backtest": backtest}[sys.argv[1]](*sys.argv[2:])))
