import { InputError, pickSettings, quoteNames } from '@factorlab/core';
import { readMoments, readScenarios, type Scenarios } from '@factorlab/data';
import { readMomentsSettings, readScenariosSettings } from '@factorlab/data/settings';
import type { Moments, Outcomes, Weights } from '@factorlab/portfolio';
import { effectiveHoldings, efficientFrontier, optimise, sampleMoments } from '@factorlab/portfolio';
import { constraintSettings, optimiserSettings } from '@factorlab/portfolio/settings';
import {
  objectiveOf,
  ORDER_COLUMNS,
  ordersFor,
  requireOptimizeMemory,
  unusedByObjective,
} from '@factorlab/study';
import { hashOf } from '@factorlab/study/runs';
import { omit, unusedIf, usedSettings } from '@factorlab/study/settings';
import { describeObjective, ordersTable } from '../../reports/portfolio/text.js';
import { percent, tableText } from '../../reports/table.js';
import type { Call, Outcome } from '../../shell/command.js';
import { inRunFolder } from '../../shell/run.js';
import { refuseUnusedFlags } from '../../shell/unused.js';
import { readLimitsOf } from './limits.js';
import type { OptimizeFlags } from './settings.js';

const FRONTIER_FILE = 'frontier.csv';

const weightsById = ({ ids, weights }: Weights) => Object.fromEntries(ids.map((id, i) => [id, weights[i]]));

type Forecast = { forecast: Moments & Outcomes } & Pick<Scenarios, 'periodsPerYear' | 'badTicks'>;

async function readForecast(call: Call<OptimizeFlags>): Promise<Forecast> {
  const { settings } = call;
  const { mean, covariance, scenarios, objective } = settings;
  const checkSize = (assets: number, draws: number) => requireOptimizeMemory(assets, draws, settings);
  if (scenarios && !mean && !covariance) {
    const options = { ...pickSettings(readScenariosSettings, settings), checkSize };
    const { periodsPerYear, badTicks, ...sample } = await readScenarios(scenarios, options);
    return { forecast: sampleMoments(sample), periodsPerYear, badTicks };
  }
  const needsMean = objective !== 'min-variance' || settings.targetReturn !== undefined || settings.frontier;
  if (scenarios || !covariance || (needsMean && !mean))
    throw new InputError('Give either `mean` and `covariance`, or `scenarios`.');
  refuseUnusedFlags(call, unusedIf(true, ['price', 'dropBadTicks'], 'without `scenarios`'));
  // Only mean-variance weighs the covariance against the means.
  return {
    forecast: await readMoments(
      { mean, covariance },
      { ...pickSettings(readMomentsSettings, settings), checkSize, anyScale: objective !== 'mean-variance' },
    ),
  };
}

export async function optimize(call: Call<OptimizeFlags>): Promise<Outcome> {
  const { settings } = call;
  const unused = omit(unusedByObjective(settings), settings.frontier ? ['solver'] : []);
  refuseUnusedFlags(call, unused);
  const { forecast, periodsPerYear, badTicks } = await readForecast(call);
  const limits = await readLimitsOf(settings);
  const options = {
    ...usedSettings(pickSettings(optimiserSettings, settings), unusedByObjective(settings)),
    ...limits,
  };
  const { ids, weights, ...measures } = await optimise(forecast, options);
  const frontier = settings.frontier
    ? efficientFrontier(forecast, {
        ...pickSettings(constraintSettings, settings),
        ...limits,
        solver: settings.solver,
        points: settings.frontier,
      })
    : undefined;
  const orders = ordersFor({ ids, weights }, limits.held);
  const hasMean = Boolean(settings.mean ?? settings.scenarios);

  const { objective: objectiveName, gamma, ...parameters } = objectiveOf(settings);
  const summary = {
    objectiveName,
    gamma: objectiveName === 'mean-variance' ? gamma : undefined,
    ...{ ...parameters, periodsPerYear, badTicks },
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
    `The ${describeObjective(objectiveOf(settings))} portfolio holds ${weights.filter(Boolean).length} of ${ids.length} assets. ` +
      `Per period${periodsPerYear ? `, of which ${Number(periodsPerYear.toFixed(1))} make a year,` : ''} it has ${hasMean ? `a mean of ${percent(measures.mean)} and ` : ''}${risk}.`,
    `Its turnover is ${percent(measures.turnover)}, which costs ${percent(measures.cost, 3)}.`,
    `The objective is ${Number(measures.objective.toPrecision(8))}, with an optimality gap of ${measures.gap.toExponential(1)}.`,
    ...(badTicks ? [`${badTicks} bad ticks were treated as missing.`] : []),
    ...(notOffered.length > 0
      ? [`There is no forecast for ${quoteNames(notOffered)}, so it is all sold.`]
      : []),
  ].join('\n');

  const dataHash = hashOf(ids, forecast.mean, forecast.covariance, forecast.scenarios, limits);
  return inRunFolder(call, { dataHash, unused, files: [FRONTIER_FILE] }, async ({ folder }) => {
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
