// One cell of the ablation: one kind of model, one k and one seed, from training to its scores on the test months.
import {
  knownAt,
  mean,
  portfolioMoments,
  scoreScenarios,
  slicePanel,
  type Distribution,
  type ForecastScores,
  type Panel,
} from '@factorlab/core';
import {
  denoisingLoss,
  factorImportance,
  sampleDiffusion,
  type DiffusionModel,
  type LossPoint,
} from '@factorlab/diffusion';
import { plannedSteps, planSampling } from '@factorlab/diffusion/settings';
import { backtest, optimised, type Backtest, type Strategy } from '@factorlab/portfolio';
import type { CellFunction } from '../cells.js';
import { trainInto } from '../diffusion/models.js';
import type { Fit, Model, Plan } from './plan.js';
import type { StudySettings } from './settings.js';

/** A training example, forward and back, costs about as much as this many passes of one draw. */
const EXAMPLE_COST = 4.5;

export interface CellData {
  panel: Panel;
  plan: Plan;
  settings: StudySettings;
  returns: 'total' | 'excess';
}

export interface Forecast {
  formed: string;
  ids: readonly string[];
  mean: number[];
  /** What then happened. Null is a gap. */
  outcome: (number | null)[];
  /** Predicted for the model's own portfolio, and for equal weight. */
  variance: number;
  equalWeightVariance: number;
  scores?: ForecastScores;
}

export interface CellResult {
  backtest: Backtest;
  forecasts: Forecast[];
  /** The denoising loss on each date. */
  validationLosses: number[];
  testLosses: number[];
  stepsRun: number;
  /** Of the first model that forecast test months. */
  lossCurve: LossPoint[];
  importance: { name: string; weight: number }[];
}

function describeForecast(
  panel: Panel,
  t: number,
  forecast: Required<Distribution>,
  weights: ArrayLike<number>,
): Forecast {
  const { ids } = forecast;
  const position = new Map(panel.assets.map((id, asset) => [id, asset]));
  const outcome = Float64Array.from(ids, (id) => panel.returns[t + 1][position.get(id) as number]);
  return {
    formed: panel.dates[t],
    ids,
    mean: [...forecast.mean],
    outcome: Array.from(outcome, (value) => (Number.isNaN(value) ? null : value)),
    variance: portfolioMoments(forecast, Float64Array.from(weights)).variance,
    equalWeightVariance: mean(forecast.covariance),
    scores: scoreScenarios(forecast.scenarios, outcome),
  };
}

const runCell: CellFunction<CellData, Model & { seed: number }, CellResult> = async (data, cell, context) => {
  const { panel, plan } = data;
  const { family, factors, seed } = cell;
  const settings = {
    ...data.settings,
    factors,
    seed,
    threads: context.threads,
    returns: data.returns,
    denoiser: family === 'implicit' ? ('implicit' as const) : ('transformer' as const),
    sparsity: family === 'diffusion' ? data.settings.sparsity : 0,
  };

  const { draws, steps: passes } = planSampling(settings, settings, plan.assets);
  const costOf = (fit?: Fit) =>
    fit ? plannedSteps(settings, fit.end - fit.start) * settings.batch * EXAMPLE_COST : 0;
  const total = [plan.validation, ...plan.fits].reduce(
    (all, fit) => all + costOf(fit),
    plan.test.periods * draws * passes,
  );
  let spent = 0;
  /** Reports a piece of work as its share of the whole cell. */
  const track = (stage: string, cost: number) => {
    const before = spent;
    spent += cost;
    return (part: { done: number; total: number }) =>
      context.onProgress({ stage, done: before + (cost * part.done) / part.total, total });
  };

  let stepsRun = 0;
  /** Trains a model, and measures its loss on the dates from the end of its training up to `until`. */
  async function fitAndScore(fit: Fit, until: number, stage: string) {
    const file = context.folder.file(`models/${context.label}-${panel.dates[fit.end]}.safetensors`);
    const options = { ...settings, onProgress: track(stage, costOf(fit)) };
    const model = await trainInto(file, slicePanel(panel, fit.start, fit.end + 1), options);
    stepsRun += model.stepsRun;
    return {
      model,
      losses: (await denoisingLoss(model, knownAt(panel, until), settings)).map(({ loss }) => loss),
    };
  }
  const validation = plan.validation && (await fitAndScore(plan.validation, plan.fits[0].end, 'validating'));
  const fitted: { model: DiffusionModel; losses: number[] }[] = [];
  for (const [i, fit] of plan.fits.entries()) {
    fitted.push(
      await fitAndScore(fit, plan.fits[i + 1]?.end ?? panel.dates.indexOf(plan.test.to), 'training'),
    );
  }

  const forecasts: Forecast[] = [];
  const strategy: Strategy = async (past, held) => {
    const t = past.dates.length - 1;
    const { model } = fitted[plan.fits.findLastIndex(({ end }) => end <= t)];
    const forecast = await sampleDiffusion(model, past, {
      ...settings,
      onProgress: track('sampling', draws * passes),
    });
    const portfolio = await optimised(() => forecast, settings)(past, held);
    // The outcome is looked at only once the weights are fixed.
    forecasts.push(describeForecast(panel, t, forecast, portfolio.weights));
    return portfolio;
  };
  return {
    backtest: await backtest(panel, strategy, { ...settings, ...plan.test }),
    forecasts,
    validationLosses: validation?.losses ?? [],
    testLosses: fitted.flatMap(({ losses }) => losses),
    stepsRun,
    lossCurve: fitted[0].model.losses,
    importance: factorImportance(fitted[0].model),
  };
};

export default runCell;
