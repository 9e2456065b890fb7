// Sentences and tables that both SDF reports use.
import type { FittedSdf, SdfComparison } from '@factorlab/sdf';
import { fixed, percent, strategyTable, withError, withoutColumn, type TextTable } from '../table.js';

export const count = (value: number) => Math.round(value).toLocaleString('en-GB');
export const interval = (ends: [number, number] | null) =>
  ends ? `${fixed(ends[0])} to ${fixed(ends[1])}` : 'n/a';

/** An unscaled SDF often loses more than 100% in a period, so its drawdown says nothing. */
export const sdfTable: typeof strategyTable = (strategies, more) =>
  withoutColumn(strategyTable(strategies, more), 'Drawdown');

type Scored = Pick<FittedSdf, 'sharpe' | 'sharpeStandardError'>;

export function verdict(sparse: Scored, dense: Scored, { sharpe }: SdfComparison): string {
  const [a, b] = [sparse, dense].map((strategy) => withError(strategy.sharpe, strategy.sharpeStandardError));
  const ratios = `basis pursuit has a Sharpe ratio of ${a}, and ridgeless ${b}.`;
  if (sharpe.pValue === null || sharpe.difference === null)
    return `${ratios} The data are too few to test the difference.`;
  const winner = sharpe.difference > 0 ? 'Basis pursuit' : 'Ridgeless';
  const reading =
    sharpe.pValue <= 0.05
      ? `${winner} is ahead by more than chance explains`
      : 'The difference is within the noise';
  return `${ratios} ${reading}: ${fixed(sharpe.difference)}, with a 95% interval of ${interval(sharpe.interval)} (p = ${fixed(sharpe.pValue, 3)}).`;
}

export function certified(certificates: FittedSdf['certificates']): string {
  if (!certificates) return '';
  const { windows, leastSquaresWindows, residual, gap } = certificates;
  const fallback = `In ${count(leastSquaresWindows)} of ${count(windows)} windows no loadings fit exactly, so both SDFs are least squares.`;
  if (leastSquaresWindows === windows) return fallback;
  const proof = `Basis pursuit is certified optimal: the largest residual is ${residual.toExponential(0)} and the largest duality gap ${gap.toExponential(0)}.`;
  return leastSquaresWindows > 0 ? `${proof} ${fallback}` : proof;
}

export const missingNote = (times: number, what: string, earned: number) =>
  times === 0
    ? ''
    : `${count(times)} ${times === 1 ? 'time' : 'times'}, ${what} had no next return and earned ${earned}. `;

export const UNSCALED =
  'SDF returns are unscaled: they aim at 100% a period, so the mean and volatility are large and losses can exceed 100%.';

export const utilityNote = (targetVolatility: number) =>
  'Utility has no value once a return is -100% or worse, which is usual for an unscaled SDF. Such certainty equivalents are not shown. ' +
  `"Scaled" puts each SDF at ${percent(targetVolatility, 0)} yearly volatility, set from its earlier returns; the first 12 are not scored.`;

export function dominanceTable(title: string, rows: [string, SdfComparison][]): TextTable {
  const shares = (shown: SdfComparison['scaledDominance']) =>
    [shown?.pathwise, shown?.firstOrder, shown?.secondOrder].map((share) => percent(share, 0));
  const kinds = ['Pathwise', 'First order', 'Second order'];
  return {
    head: [title, ...kinds, ...kinds.map((kind) => `${kind}, scaled`)],
    rows: rows.map(([label, { dominance, scaledDominance }]) => [
      label,
      ...shares(dominance),
      ...shares(scaledDominance),
    ]),
  };
}

export const DOMINANCE_NOTE =
  'The table gives the share of dates (pathwise), quantiles (first order) and lower-tail means (second order) at which basis pursuit does at least as well as ridgeless. Only 100% is dominance.';

/** The section on alphas, if the run had benchmarks. */
export function alphaSections(strategies: Pick<FittedSdf, 'name' | 'alpha'>[]) {
  const rows = strategies.flatMap(({ name, alpha }) =>
    alpha
      ? [
          [
            name,
            withError(alpha.alpha, alpha.standardError, percent),
            fixed(alpha.tStatistic),
            percent(alpha.rSquared, 0),
          ],
        ]
      : [],
  );
  if (rows.length === 0) return [];
  const factors = Object.keys(strategies[0].alpha?.betas ?? {});
  const names = factors.length > 8 ? `${factors.length} factors` : factors.join(', ');
  return [
    {
      heading: 'Alphas',
      text: [`Per period, against ${names}, with Newey-West standard errors.`],
      tables: [{ head: ['Strategy', 'Alpha', 't', 'R squared'], rows }],
    },
  ];
}
