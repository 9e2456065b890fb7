// What the ablation found, in words and in its main table, for the terminal and the report alike.
import type { AblationSummary } from '@factorlab/study';
import { describeData } from '../data.js';
import { describeMissing } from '../portfolio/text.js';
import { basisPoints, fixed, percent, strategyTable, withError, type TextTable } from '../table.js';

const LEVEL = 0.05;

export function portfolioTable({ strategies, simulated }: AblationSummary): TextTable {
  return strategyTable(strategies, {
    Holdings: ({ effectiveHoldings }) => fixed(effectiveHoldings, 1),
    Turnover: ({ turnover }) => percent(turnover, 0),
    Utility: ({ utility }) => basisPoints(utility),
    ...(simulated && { 'True utility': ({ trueUtility }) => basisPoints(trueUtility) }),
  });
}

function choice({ recommendedFactors: k, validation, strategies, models }: AblationSummary): string {
  const model = models.find(({ family, factors }) => family === 'diffusion' && factors === k);
  const chosen = strategies.find(({ name }) => name === model?.name);
  if (!validation || !chosen)
    return 'No k is recommended, since there were no validation periods to choose it on.';
  return (
    `The ${validation.periods} validation periods recommend k = ${k}, the smallest whose loss is within a standard error of the best. ` +
    `On the test periods its Sharpe ratio is ${withError(chosen.sharpe, chosen.sharpeStandardError)}.`
  );
}

function verdict({ comparisons }: AblationSummary): string {
  if (comparisons.every(({ pValue }) => pValue === null))
    return 'The test is too short to compare Sharpe ratios.';
  const clear = comparisons.filter(
    ({ adjustedPValue }) => adjustedPValue !== null && adjustedPValue <= LEVEL,
  );
  const pairs = clear.map(
    ({ strategy, baseline, difference }) =>
      `${strategy} ${(difference ?? 0) > 0 ? 'beats' : 'trails'} ${baseline}`,
  );
  const test = 'At the 5% level, allowing for the number of models tried,';
  return clear.length === 0
    ? `${test} no model's Sharpe ratio differs from a baseline's.`
    : `${test} ${pairs.join('; ')}. Other differences in Sharpe ratio are within noise.`;
}

export function findings(summary: AblationSummary): string[] {
  const { assets, training, test, models, gamma, buyCost, sellCost } = summary;
  const seeds = models[0].seeds.length;
  const costs =
    buyCost + sellCost > 0 ? `costs of ${buyCost} bp to buy and ${sellCost} bp to sell` : 'no trading costs';
  return [
    choice(summary),
    verdict(summary),
    `${assets} assets, long-only mean-variance at gamma ${gamma}, and ${costs}. Trained on ${training.periods} periods to ${training.to}` +
      `${training.fits > 1 ? `, refitted ${training.fits - 1} times,` : ''} and tested on ${test.periods} from ${test.from} to ${test.to}, ` +
      `with ${seeds > 1 ? `${seeds} seeds` : 'one seed'} for each k.`,
    describeData(summary),
    ...describeMissing(summary.strategies, summary.delistingReturn),
  ];
}
