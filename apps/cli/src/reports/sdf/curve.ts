// Figures are numbered as in "The Virtue of Sparsity in Complexity".
import type { DrawMeasure } from '@factorlab/sdf';
import { DENSE, SPARSE } from '@factorlab/sdf/settings';
import type { RunFolder } from '@factorlab/study/runs';
import type { CurveSummary } from '@factorlab/study/sdf';
import type { Page } from '../page.js';
import { fixed, percent, withError } from '../table.js';
import { byComplexity, curveFindings, curveTable } from './curve-text.js';
import { bandFigure, bothOf, differenceFigure, returnFigures, tailFigure } from './figures.js';
import {
  alphaSections,
  certified,
  DOMINANCE_NOTE,
  dominanceTable,
  sdfTable,
  UNSCALED,
  utilityNote,
} from './text.js';

type Strategies = CurveSummary['strategies'];
type Section = Page['sections'][number];

const heading = (figure: number, panel: number, title: string) => ({
  id: `figure-${figure}${'abcdef'[panel]}`,
  title: `Figure ${figure}${'abcdef'[panel]}. ${title}`,
});

const curveFigures = (figure: number, shown: Strategies) => [
  ...bandFigure(heading(figure, 0, 'Mean return'), shown, bothOf('mean')),
  ...bandFigure(heading(figure, 1, 'Volatility'), shown, bothOf('volatility'), { log: true }),
  ...bandFigure(heading(figure, 2, 'Sharpe ratio, annualised'), shown, bothOf('sharpe')),
  ...bandFigure(heading(figure, 3, 'Pricing error (Hansen-Jagannathan)'), shown, bothOf('pricingError'), {
    log: true,
  }),
];

const tailFigures = (figure: number, shown: Strategies) => [
  tailFigure(heading(figure, 0, 'Quantiles of returns'), shown, [
    'quantile5',
    'quantile25',
    'quantile50',
    'quantile75',
    'quantile95',
  ]),
  tailFigure(heading(figure, 1, 'Expected shortfall and upper-tail mean'), shown, [
    'tailMean5',
    'tailMean25',
    'tailMean75',
    'tailMean95',
  ]),
];

const utilityFigures = (figure: number, shown: Strategies) =>
  (['certaintyEquivalent', 'scaledCertaintyEquivalent'] as const).flatMap((kind, k) =>
    ([1, 2, 5] as const).flatMap((gamma, g) => {
      const title = `Certainty equivalent${k ? ', scaled,' : ''} at risk aversion ${gamma}`;
      return bandFigure(heading(figure, 3 * k + g, title), shown, bothOf(`${kind}${gamma}`), {
        format: '.2~%',
      });
    }),
  );

function selectionSection({ strategies, settings }: CurveSummary, top: Strategies[number]): Section {
  const line = (measure: DrawMeasure, series: string) => ({ series, estimator: SPARSE, measure });
  const single = (id: string, title: string, measure: DrawMeasure, axis?: Parameters<typeof bandFigure>[3]) =>
    bandFigure({ id, title }, strategies, [line(measure, SPARSE)], axis);
  const large = `> ${percent(settings.supportThreshold, 0)} of largest`;
  return {
    heading: 'What basis pursuit selects',
    text: [
      `${certified(top.certificates)} That is at the highest complexity; summary.json has the others.`,
      'By Proposition 1, the gap in mean return is the length of the mean that ridgeless omits, times the distance between ' +
        "the two SDFs' loadings, times their alignment. Those terms use hindsight: the factors' mean over the dates scored.",
    ],
    figures: [
      ...bandFigure({ id: 'figure-6', title: 'Figure 6. Loadings selected' }, strategies, [
        line('support', 'not zero'),
        line('largeSupport', large),
      ]),
      ...single('stability', 'Share of the selection kept from the window before', 'stability', {
        format: '%',
      }),
      ...single('l1-norm', 'l1 norm of the loadings', 'l1', { log: true }),
      ...single('mean-gap', 'Proposition 1: gap in mean return', 'gap'),
      ...single('omitted-mean', 'Proposition 1: omitted mean', 'omittedMean', { log: true }),
      ...single('displacement', 'Proposition 1: distance between the loadings', 'displacement', {
        log: true,
      }),
      ...single('alignment', 'Proposition 1: alignment', 'alignment'),
    ],
  };
}

function holdingSection({ holdings, strategies, settings }: CurveSummary): Section {
  const sharpe = (scored: { sharpe: number | null; sharpeStandardError: number | null }) =>
    withError(scored.sharpe, scored.sharpeStandardError);
  const trading = holdings.map(({ name, grossExposure, netExposure, turnover, net }) => [
    name,
    fixed(grossExposure, 1),
    fixed(netExposure, 1),
    percent(turnover, 0),
    sharpe(strategies.find((strategy) => strategy.name === name)!),
    sharpe(net),
  ]);
  const groups = holdings.flatMap(({ name, sizeGroups = [] }) =>
    sizeGroups.map((group) => [
      name,
      group.group,
      percent(group.shareOfExposure, 0),
      percent(group.mean),
      sharpe(group),
    ]),
  );
  return {
    heading: 'Holding it',
    text: [
      `Turnover is purchases plus sales in a period, over the gross exposure. Buying costs ${settings.buyCost} basis points and selling ${settings.sellCost}; shorting is free.`,
      ...(groups.length > 0
        ? [
            "Size groups are thirds of each date's assets, and their contributions add up to the SDF's return.",
          ]
        : []),
    ],
    tables: [
      {
        head: ['Strategy', 'Gross exposure', 'Net exposure', 'Turnover', 'Sharpe', 'Sharpe after costs'],
        rows: trading,
      },
      ...(groups.length > 0
        ? [{ head: ['Strategy', 'Size', 'Share of exposure', 'Mean', 'Sharpe'], rows: groups }]
        : []),
    ],
  };
}

export async function curveReport(folder: RunFolder): Promise<Page> {
  const summary = await folder.readJson<CurveSummary>('summary.json');
  const { strategies, comparisons, settings } = summary;
  const { sparse, dense } = byComplexity(summary).at(-1)!;
  const atTop = strategies.filter(({ complexity }) => complexity === sparse.complexity);
  // The spike at a complexity of 1 would flatten the rest, so it is left to the last section.
  const high =
    comparisons.filter(({ complexity }) => complexity >= 2).length > 1
      ? strategies.filter(({ complexity }) => complexity >= 2)
      : strategies;
  const low = strategies.filter(({ complexity }) => complexity < 10);
  const shrunk = atTop.map(({ estimator }) => estimator).filter((name) => /^(ridge|lasso)-/.test(name));
  const sharpes = [SPARSE, DENSE, ...shrunk].map((estimator) => ({
    series: estimator,
    estimator,
    measure: 'sharpe' as const,
  }));
  const difference = {
    id: 'sharpe-difference',
    title: 'Sharpe ratio of basis pursuit less that of ridgeless',
    caption:
      'Mean portfolios, with 95% intervals from a paired block bootstrap over time. Each interval stands alone: none allows for the others.',
  };

  return {
    title: 'Sparse and dense SDFs as complexity grows',
    lead: curveFindings(summary),
    sections: [
      {
        heading: 'The curves',
        text: [
          'Lines are means over draws of the features, and bands run from the 10th to the 90th percentile of draws. All draws share one history, so the bands say nothing about luck over time. Low complexities have their own figures, at the end. Figures are numbered as in the paper.',
          UNSCALED,
        ],
        figures: curveFigures(2, high),
      },
      {
        heading: 'Is the difference real?',
        text: [
          'Sharpe ratios are those of the mean portfolio over draws, with one standard error. The last two columns average the ratios of single draws.',
        ],
        tables: [curveTable(summary)],
        figures: [differenceFigure(difference, summary)],
      },
      {
        heading: 'The distribution of returns',
        text: [DOMINANCE_NOTE],
        tables: [
          dominanceTable(
            'Complexity',
            comparisons.map((comparison) => [String(comparison.complexity), comparison]),
          ),
        ],
        figures: [
          ...tailFigures(3, high),
          ...(await returnFigures(
            folder,
            [sparse.name, dense.name],
            'Figure 4. Returns at the highest complexity',
          )),
        ],
      },
      {
        heading: 'Welfare',
        text: [utilityNote(settings.targetVolatility)],
        figures: utilityFigures(5, high),
      },
      selectionSection({ ...summary, strategies: high }, sparse),
      {
        heading: 'Other estimators',
        text: [
          'Mean portfolios at the highest complexity. Ridge and lasso are named by their penalty, and pca by its number of principal components. None was tuned.',
        ],
        tables: [sdfTable(atTop)],
        figures:
          shrunk.length > 0
            ? bandFigure({ id: 'shrinkage', title: 'Sharpe ratio with shrinkage' }, strategies, sharpes)
            : [],
      },
      ...alphaSections(atTop),
      holdingSection(summary),
      ...(low.length > 0
        ? [
            {
              heading: 'Complexity below 10',
              figures: [...curveFigures(7, low), ...tailFigures(8, low), ...utilityFigures(9, low)],
            },
          ]
        : []),
    ],
  };
}
