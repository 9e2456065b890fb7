// One cell of the ablation: one kind of model, one k and one seed, from training to its scores on the test months.
import type { Distribution, ForecastScores, Panel } from '@factorlab/core';
import { knownAt, mean, portfolioMoments, scoreScenarios, slicePanel } from '@factorlab/core';
import type {
  Denoiser,
  DiffusionModel,
  LossPoint,
  SampleSettings,
  TrainSettings,
} from '@factorlab/diffusion';
import { denoisingLoss, factorImportance, sampleDiffusion } from '@factorlab/diffusion';
import { plannedSteps, planSampling } from '@factorlab/diffusion/settings';
import type { Backtest, BacktestOptions, Strategy, StrategyOptions } from '@factorlab/portfolio';
import { backtest, optimised } from '@factorlab/portfolio';
import type { CellFunction } from '../executors/executor.js';
import { loadDenoiser } from '../plugins.js';
import { trainInto } from '../store/models.js';
import type { FitWindow, AblationPlan } from './plan.js';

/** A training example, forward and back, costs about as much as this many passes of one draw. */
const EXAMPLE_COST = 4.5;

export interface ModelCellData {
  panel: Panel;
  /** Only to size the progress bar. */
  plan: Pick<AblationPlan, 'assets' | 'test'>;
  /** The user's own, or the path of its module. */
  denoiser?: string | Denoiser;
}

export interface ModelCellSettings extends Pick<AblationPlan, 'fits' | 'validation'> {
  training: TrainSettings & { returns: 'total' | 'excess' };
  /** The key of the user's denoiser. */
  denoiser?: string;
  sampling: SampleSettings;
  options: StrategyOptions;
  scoring: BacktestOptions & { to: string };
}

export interface Forecast {
  formed: string;
  ids: readonly string[];
  mean: number[];
  /** What then happened. Null is missing. */
  outcome: (number | null)[];
  /** Predicted for the model's own portfolio, and for equal weight. */
  variance: number;
  equalWeightVariance: number;
  scores?: ForecastScores;
}

export interface ModelCellResult {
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

const runCell: CellFunction<ModelCellData, ModelCellSettings, ModelCellResult> = async (
  data,
  cell,
  context,
) => {
  const { panel, plan } = data;
  const { training, sampling, options, scoring, fits } = cell;
  const { label, folder, placement, job } = context;
  const own = await loadDenoiser(data.denoiser);

  const { draws, steps: passes } = planSampling(sampling, training, plan.assets);
  const costOf = (fit?: FitWindow) =>
    fit ? plannedSteps(training, fit.end - fit.start) * training.batch * EXAMPLE_COST : 0;
  const total = [cell.validation, ...fits].reduce(
    (all, fit) => all + costOf(fit),
    plan.test.periods * draws * passes,
  );
  let spent = 0;
  /** Reports a piece of work as its share of the whole cell. */
  const track = (stage: string, cost: number) => {
    const before = spent;
    spent += cost;
    const onProgress = (part: { done: number; total: number }) =>
      job.onProgress?.({ stage, done: before + (cost * part.done) / part.total, total });
    return { ...job, onProgress };
  };

  let stepsRun = 0;
  /** Trains a model, and measures its loss on the dates from the end of its training up to `until`. */
  async function fitAndScore(fit: FitWindow, until: number, stage: string) {
    const name = `${label}${own ? `-${own.key.slice(0, 8)}` : ''}-${panel.dates[fit.end]}`;
    const model = await trainInto(
      folder.file(`models/${name}.safetensors`),
      slicePanel(panel, fit.start, fit.end + 1),
      {
        ...{ ...training, ...placement, ...track(stage, costOf(fit)) },
        denoiser: own?.value ?? training.denoiser,
      },
    );
    stepsRun += model.stepsRun;
    const losses = await denoisingLoss(model, knownAt(panel, until), placement);
    return { model, losses: losses.map(({ loss }) => loss) };
  }
  const validation = cell.validation && (await fitAndScore(cell.validation, fits[0].end, 'validating'));
  const fitted: { model: DiffusionModel; losses: number[] }[] = [];
  for (const [i, fit] of fits.entries())
    fitted.push(await fitAndScore(fit, fits[i + 1]?.end ?? panel.dates.indexOf(scoring.to), 'training'));

  const forecasts: Forecast[] = [];
  const strategy: Strategy = async (past, held, costs) => {
    const t = past.dates.length - 1;
    const { model } = fitted[fits.findLastIndex(({ end }) => end <= t)];
    const forecast = await sampleDiffusion(model, past, {
      ...sampling,
      ...placement,
      ...track('sampling', draws * passes),
    });
    const portfolio = await optimised(() => forecast, options)(past, held, costs);
    // The outcome is looked at only once the weights are fixed.
    forecasts.push(describeForecast(panel, t, forecast, portfolio.weights));
    return portfolio;
  };
  return {
    backtest: await backtest(panel, strategy, scoring),
    forecasts,
    validationLosses: validation?.losses ?? [],
    testLosses: fitted.flatMap(({ losses }) => losses),
    stepsRun,
    lossCurve: fitted[0].model.losses,
    importance: factorImportance(fitted[0].model),
  };
};

export default runCell;
