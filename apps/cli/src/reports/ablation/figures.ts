// The ablation's own figures.
import type { LossPoint } from '@factorlab/diffusion';
import type { Model } from '@factorlab/study';
import { colourScale, type Figure, type Heading } from '../figure.js';

export const placeOf = ({ family, factors }: Model) => ({ line: family, factors });

interface PointAtK {
  line: string;
  factors: number;
  value: number | null | undefined;
  /** Half the length of its error bar. */
  margin?: number | null;
}

export interface AgainstK {
  axis: { title: string; format?: string };
  points: PointAtK[];
  /** Single seeds, drawn faintly. */
  seeds?: PointAtK[];
  /** Levels that do not depend on k. */
  references?: { line: string; value: number | null | undefined }[];
  log?: boolean;
}

/** A measure against the number of factors, a line for each family of models. */
export function againstK(
  heading: Heading,
  { axis, points, seeds = [], references = [], log }: AgainstK,
): Figure {
  const lines = [...new Set(points.map(({ line }) => line))];
  // Lines stand a little apart, so that their bars do not hide one another.
  const placed = (point: PointAtK) => ({
    ...point,
    x: point.factors * 1.05 ** (lines.indexOf(point.line) - (lines.length - 1) / 2),
  });
  const data = [
    ...points.map(({ margin, ...point }) => {
      const hasBar = point.value != null && margin != null;
      return {
        kind: 'model',
        ...placed(point),
        ...(hasBar && { low: Number(point.value) - margin, high: Number(point.value) + margin }),
      };
    }),
    ...seeds.map((point) => ({ kind: 'seed', ...placed(point) })),
    ...references.map((reference) => ({ kind: 'reference', ...reference })),
  ].filter(({ value }) => value != null);
  const ks = [...new Set(points.map(({ factors }) => factors))].sort((a, b) => a - b);

  const only = (kind: string) => [{ filter: { field: 'kind', equal: kind } }];
  const x = {
    field: 'x',
    type: 'quantitative' as const,
    title: 'Factors, k',
    scale: { type: 'log' as const, domain: [ks[0] / 1.2, ks[ks.length - 1] * 1.2], nice: false },
    axis: { values: ks, format: 'd', grid: false, labelOverlap: 'greedy' as const },
  };
  const y = {
    field: 'value',
    type: 'quantitative' as const,
    title: axis.title,
    scale: log ? { type: 'log' as const, nice: false, padding: 10 } : { zero: false },
    axis: { format: axis.format, tickCount: 6 },
  };
  return {
    ...heading,
    data,
    spec: {
      encoding: {
        color: {
          field: 'line',
          scale: colourScale(
            lines,
            references.map(({ line }) => line),
          ),
        },
      },
      layer: [
        {
          transform: only('reference'),
          mark: { type: 'rule', strokeDash: [5, 4], strokeWidth: 1.3 },
          encoding: { y },
        },
        {
          transform: only('seed'),
          mark: { type: 'point', opacity: 0.5, size: 20 },
          encoding: { x, y },
        },
        {
          transform: only('model'),
          mark: { type: 'rule', opacity: 0.45, strokeWidth: 2 },
          encoding: { x, y: { ...y, field: 'low' }, y2: { field: 'high' } },
        },
        {
          transform: only('model'),
          mark: { type: 'line', point: true, strokeWidth: 2.2 },
          encoding: { x, y },
        },
      ],
    },
  };
}

/** Loss against the optimiser's step: solid on training months, and dashed on held-out ones. */
export function lossFigure(heading: Heading, curves: { name: string; losses: LossPoint[] }[]): Figure {
  const data = curves.flatMap(({ name, losses }) =>
    losses.flatMap(({ step, training, heldOut }) => [
      { model: name, months: 'training', step, loss: training },
      ...(heldOut === undefined ? [] : [{ model: name, months: 'held out', step, loss: heldOut }]),
    ]),
  );
  return {
    ...heading,
    data,
    spec: {
      mark: { type: 'line', strokeWidth: 1.5, point: curves[0].losses.length < 3 },
      encoding: {
        x: { field: 'step', type: 'quantitative', title: 'Optimiser step' },
        y: { field: 'loss', type: 'quantitative', title: 'Denoising loss', scale: { zero: false } },
        color: { field: 'model', sort: null, scale: curves.length > 6 ? { scheme: 'viridis' } : {} },
        strokeDash: {
          field: 'months',
          sort: ['training', 'held out'],
          legend: data.some((row) => row.months !== 'training') ? {} : null,
        },
      },
    },
  };
}

export function importanceFigure(heading: Heading, importance: { name: string; weight: number }[]): Figure {
  const data = importance.slice(0, 15);
  return {
    ...heading,
    data,
    spec: {
      mark: { type: 'bar', color: '#0072b2' },
      height: 16 * data.length,
      encoding: {
        x: { field: 'weight', type: 'quantitative', title: 'Length of its weight vector' },
        y: {
          field: 'name',
          type: 'nominal',
          sort: null,
          title: null,
          axis: { labelLimit: 200, ticks: false },
        },
      },
    },
  };
}
