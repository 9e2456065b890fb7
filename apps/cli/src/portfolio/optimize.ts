import { quoteNames } from '@factorlab/core';
import { effectiveHoldings, efficientFrontier, optimise, type Weights } from '@factorlab/portfolio';
import type { Call, Outcome } from '../command.js';
import { hashOf } from '../hash.js';
import { inRunFolder } from '../run.js';
import { percent, tableText } from '../table.js';
import { readForecast, readLimits } from './files.js';
import { ORDER_COLUMNS, ordersFor, ordersTable } from './orders.js';
import type { OptimizeFlags } from './settings.js';

const FRONTIER_FILE = 'frontier.csv';

const weightsById = ({ ids, weights }: Weights) => Object.fromEntries(ids.map((id, i) => [id, weights[i]]));

export async function optimize(call: Call<OptimizeFlags>): Promise<Outcome> {
  const { settings } = call;
  const [forecast, limits] = [await readForecast(settings), await readLimits(settings)];
  const options = { ...settings, ...limits };
  const { ids, weights, ...measures } = await optimise(forecast, options);
  const frontier = settings.frontier
    ? efficientFrontier(forecast, { ...options, points: settings.frontier })
    : undefined;
  const orders = ordersFor({ ids, weights }, limits.held);
  const hasMean = Boolean(settings.mean ?? settings.scenarios);

  const summary = {
    ...measures,
    mean: hasMean ? measures.mean : null,
    effectiveHoldings: effectiveHoldings(weights),
    weights: weightsById({ ids, weights }),
    frontier: frontier?.map((point) => ({
      mean: point.mean,
      cost: point.cost,
      variance: point.variance,
      weights: weightsById(point),
    })),
  };
  const risk =
    'cvar' in measures
      ? `a CVaR of ${percent(measures.cvar)}`
      : `a volatility of ${percent(Math.sqrt(measures.variance))}`;
  const notOffered = orders.map(([id]) => id).filter((id) => !Object.hasOwn(summary.weights, id));
  const text = [
    tableText(ordersTable(orders)),
    '',
    `The ${settings.objective} portfolio holds ${weights.filter(Boolean).length} of ${ids.length} assets. ` +
      `Per period it has ${hasMean ? `a mean of ${percent(measures.mean)} and ` : ''}${risk}.`,
    `Its turnover is ${percent(measures.turnover)}, which costs ${percent(measures.cost, 3)}.`,
    `The objective is ${Number(measures.objective.toPrecision(8))}, with an optimality gap of ${measures.gap.toExponential(1)}.`,
    ...(notOffered.length > 0
      ? [`There is no forecast for ${quoteNames(notOffered)}, so it is all sold.`]
      : []),
  ].join('\n');

  const dataHash = hashOf(ids, forecast.mean, forecast.covariance, forecast.scenarios, limits);
  return inRunFolder(call, { dataHash, files: [FRONTIER_FILE] }, async (folder) => {
    await folder.writeCsv('weights.csv', ORDER_COLUMNS, orders);
    if (frontier) {
      const rows = frontier.flatMap((point, p) =>
        ordersFor(point).map(([id, weight]) => [p + 1, point.mean, point.cost, point.variance, id, weight]),
      );
      await folder.writeCsv(FRONTIER_FILE, ['point', 'mean', 'cost', 'variance', 'id', 'weight'], rows);
    }
    return { summary, text };
  });
}
