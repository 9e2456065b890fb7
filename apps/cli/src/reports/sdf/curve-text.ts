import { DENSE, SPARSE } from '@factorlab/sdf/settings';
import type { CurveSummary } from '@factorlab/study/sdf';
import { describeData } from '../data.js';
import { fixed, withError, type TextTable } from '../table.js';
import { count, interval, missingNote, verdict } from './text.js';

/** Basis pursuit, ridgeless and their comparison, at each complexity. */
export function byComplexity({ strategies, comparisons }: CurveSummary) {
  return comparisons.map((comparison) => {
    const [sparse, dense] = [SPARSE, DENSE].map((name) =>
      strategies.find(
        ({ estimator, complexity }) => estimator === name && complexity === comparison.complexity,
      )!,
    );
    return { sparse, dense, comparison };
  });
}

export function curveTable(summary: CurveSummary): TextTable {
  return {
    head: [
      'Complexity',
      'Features',
      'Sharpe, sparse',
      'Sharpe, dense',
      'Difference',
      '95% interval',
      'p',
      'Per draw, sparse',
      'Per draw, dense',
    ],
    rows: byComplexity(summary).map(({ sparse, dense, comparison: { complexity, sharpe } }) => [
      String(complexity),
      count(sparse.features),
      ...[sparse, dense].map((strategy) => withError(strategy.sharpe, strategy.sharpeStandardError)),
      fixed(sharpe.difference),
      interval(sharpe.interval),
      fixed(sharpe.pValue, 3),
      ...[sparse, dense].map(({ overDraws }) => fixed(overDraws.sharpe?.mean)),
    ]),
  };
}

export function curveFindings(summary: CurveSummary): string[] {
  const { crossover, settings, missingReturns } = summary;
  const { sparse, dense, comparison } = byComplexity(summary).at(-1)!;
  const overtakes = (complexity: number | null) =>
    complexity === null
      ? 'does not overtake ridgeless'
      : `is ahead of ridgeless from a complexity of ${complexity} on`;
  const draws = `${settings.draws} draw${settings.draws === 1 ? '' : 's'}`;
  return [
    `In Sharpe ratio, measured draw by draw as in the paper, basis pursuit ${overtakes(crossover.overDraws)}. ` +
      `As the mean portfolio over draws, it ${overtakes(crossover.meanPortfolio)}.`,
    `For the mean portfolio at the highest complexity, ${comparison.complexity}, ${verdict(sparse, dense, comparison)}`,
    `${summary.periods} periods are scored, ${summary.from} to ${summary.to}, with a window of ${settings.window}, ` +
      `${draws} of ${settings.featureMap} features, ${summary.characteristics.length} characteristics and ${count(summary.assets)} assets on average. ` +
      missingNote(missingReturns, 'an asset', settings.delistingReturn) +
      describeData(summary),
  ];
}
