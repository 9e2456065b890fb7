import {
  checkPanel,
  cholesky,
  choleskySolve,
  dot,
  fromScenarios,
  gram,
  InputError,
  mean,
  memberIds,
  matVec,
  nextReturns,
  parseOptions,
  standardise,
  sum,
  transpose,
  type Distribution,
  type Panel,
  type CrossSection,
} from '@factorlab/core';
import { tooLittleHistory, windowStart, type EstimatorOptions } from './sample-window.js';
import { checkAssetCount } from '../problem/check-moments.js';
import { estimatorSettings } from '../settings.js';

/** The prior weight, in periods, of the average specific variance. A judgement: more is steadier, and more biased. */
const PRIOR_PERIODS = 6;

interface Regression {
  factorReturns: Float64Array;
  /** By position in `Panel.assets`. */
  squaredResiduals: Map<number, number>;
}

/**
 * An estimator in which next period's returns are linear in today's standardised characteristics: r = X f + e. Each
 * past period's f comes from a ridge regression across assets. An asset needs no history of its own.
 */
export function factorModel(options: EstimatorOptions = {}): (past: Panel) => Distribution {
  const settings = parseOptions(estimatorSettings, options);
  // A backtest asks for each period's regression once for every window that holds it.
  const cache = new WeakMap<CrossSection, { returns: Float64Array; regression: Regression | undefined }>();
  const regressionAt = (past: Panel, t: number) => {
    const [section, returns] = [past.sections[t], past.returns[t + 1]];
    if (cache.get(section)?.returns !== returns)
      cache.set(section, { returns, regression: regress(past, t) });
    return cache.get(section)?.regression;
  };

  return (past) => {
    checkPanel(past, settings.expanding ? Infinity : settings.window + 1);
    if (past.characteristics.length === 0) {
      throw new InputError(
        'The factor model needs characteristics, and the panel has none. Make some from its prices or returns with "data features", or choose another estimator.',
      );
    }
    const last = past.dates.length - 1;
    const section = past.sections[last];
    checkAssetCount(section.members.length);
    const first = Math.max(0, windowStart(past, settings) - 1);
    const regressions = past.dates.slice(first, last).flatMap((_, t) => regressionAt(past, first + t) ?? []);
    if (regressions.length < 2 && past.sections.every(({ members }) => members.length < 2))
      throw new InputError('The factor model compares assets with each other, and the panel has only one.');
    if (regressions.length < 2) throw tooLittleHistory(2);

    const loadings = exposures(section);
    const n = section.members.length;
    const common = new Float64Array(regressions.length * n);
    regressions.forEach(({ factorReturns }, t) => common.set(matVec(loadings, factorReturns), t * n));
    const { ids, covariance } = fromScenarios(memberIds(past, last), common);
    specificVariances(section, regressions).forEach((variance, i) => (covariance[i * n + i] += variance));
    return { ids, mean: matVec(loadings, premia(regressions)), covariance };
  };
}

/** Members x (1 + characteristics): a constant, then the standard scores. */
function exposures(section: CrossSection): Float64Array {
  const scores = standardise(section);
  const width = scores.length / section.members.length;
  const loadings = new Float64Array(section.members.length * (width + 1)).fill(1);
  section.members.forEach((_, i) =>
    loadings.set(scores.subarray(i * width, (i + 1) * width), i * (width + 1) + 1),
  );
  return loadings;
}

/** Regresses what `sections[t]` earned on its exposures. The ridge penalty is the number of characteristics. */
function regress(past: Panel, t: number): Regression | undefined {
  const section = past.sections[t];
  const earned = nextReturns(past, t);
  const known = [...earned.keys()].filter((i) => !Number.isNaN(earned[i]));
  if (known.length < 2) return undefined;
  const width = past.characteristics.length + 1;
  const loadings = exposures(section);
  const design = new Float64Array(known.length * width);
  known.forEach((i, row) => design.set(loadings.subarray(i * width, (i + 1) * width), row * width));
  const returns = Float64Array.from(known, (i) => earned[i]);

  const columns = transpose(design, known.length);
  const factor = cholesky(gram(columns, width), (k) => (k > 0 ? width - 1 : 0));
  const factorReturns = choleskySolve(factor, matVec(columns, returns));

  // Ridge leaves the squares of the fit and the residuals short of those of the returns. The residuals make that up.
  const fitted = matVec(design, factorReturns);
  const residuals = returns.map((value, i) => value - fitted[i]);
  const inflation = 1 + (Math.max(0, (2 * dot(residuals, fitted)) / dot(residuals, residuals)) || 0);
  const squaredResiduals = new Map(
    known.map((i, row) => [section.members[i], inflation * residuals[row] ** 2]),
  );
  return { factorReturns, squaredResiduals };
}

/** Mean factor returns. Those of the characteristics are shrunk towards 0 by the share of them that is noise. */
function premia(regressions: Regression[]): Float64Array {
  const series = (k: number) => regressions.map(({ factorReturns }) => factorReturns[k]);
  const means = regressions[0].factorReturns.map((_, k) => mean(series(k)));
  const noise = means.map((average, k) => mean(series(k).map((value) => (value - average) ** 2)));
  const styleMeans = means.subarray(1);
  const kept =
    Math.max(0, 1 - sum(noise.subarray(1)) / (regressions.length - 1) / dot(styleMeans, styleMeans)) || 0;
  return means.map((average, k) => (k === 0 ? average : kept * average));
}

function specificVariances({ members }: CrossSection, regressions: Regression[]): number[] {
  const typical = mean(regressions.map(({ squaredResiduals }) => mean([...squaredResiduals.values()])));
  return Array.from(members, (asset) => {
    const own = regressions.flatMap(({ squaredResiduals }) => squaredResiduals.get(asset) ?? []);
    return (sum(own) + PRIOR_PERIODS * typical) / (own.length + PRIOR_PERIODS);
  });
}
