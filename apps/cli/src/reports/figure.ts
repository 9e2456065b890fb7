import type { CsvValue } from '@factorlab/study/runs';
import type { TopLevelSpec } from 'vega-lite';

type WithoutData<Spec> = Spec extends unknown ? Omit<Spec, 'data'> : never;

export interface Figure {
  /** The name of its files under `figures/`. A user's text enters it only through `slugOf`. */
  id: string;
  title: string;
  caption?: string;
  data: Record<string, CsvValue>[];
  /** A Vega-Lite view of `data`. A user's text belongs in the data, never in a field name or an expression. */
  spec: WithoutData<TopLevelSpec>;
}

export type Heading = Pick<Figure, 'id' | 'title' | 'caption'>;

/** Distinct under the common kinds of colour blindness. */
export const COLOURS = [
  '#0072b2',
  '#e69f00',
  '#009e73',
  '#cc79a7',
  '#56b4e9',
  '#d55e00',
  '#555555',
  '#999933',
  '#882255',
  '#332288',
];

/** A colour scale in which each reference keeps its colour from figure to figure, whatever is compared with it. */
export function colourScale(subjects: string[], references: string[]) {
  const reserved = Math.max(3, subjects.length);
  const colours = [...subjects.keys(), ...references.map((_, i) => reserved + i)];
  return { domain: [...subjects, ...references], range: colours.map((i) => COLOURS[i % COLOURS.length]) };
}

/** Of every figure, labels included. Its text is legible both shrunk to a phone and enlarged to half a page. */
const SIZE = { width: 410, autosize: { type: 'fit-x', contains: 'padding' } };

const CONFIG = {
  font: 'Helvetica, Arial, sans-serif',
  background: 'white',
  view: { stroke: null, continuousHeight: 220 },
  // A label on each of thousands of marks helps no screen reader, and triples the page's size.
  mark: { aria: false },
  axis: {
    labelFontSize: 12,
    labelSeparation: 6,
    titleFontSize: 12,
    titleFontWeight: 400,
    gridColor: '#e9edf1',
    domainColor: '#8793a1',
  },
  axisTemporal: {
    format: {
      minutes: '%H:%M',
      hours: '%H:%M',
      date: '%-d %b',
      week: '%-d %b',
      month: '%b %Y',
      quarter: '%b %Y',
    },
  },
  legend: {
    orient: 'bottom',
    title: null,
    labelFontSize: 12,
    labelLimit: 155,
    symbolStrokeWidth: 3,
    symbolOpacity: 1,
    columns: 2,
  },
  range: { category: COLOURS },
};

/** With no canvas, Vega takes every letter to be as wide as a capital, and so cuts off labels that would fit. */
function textWidth({ fontSize = 12, limit }: { fontSize?: number; limit?: number }, text: unknown): number {
  const ems = (letter: string) => (letter > '\u052f' ? 1 : /[A-Zmw%]/.test(letter) ? 0.85 : 0.56);
  const width = fontSize * [...String(text)].reduce((sum, letter) => sum + ems(letter), 0);
  return limit ? Math.min(width, limit) : width;
}

export async function renderFigure({ data, spec }: Figure): Promise<string> {
  const [vega, { compile }] = await Promise.all([import('vega'), import('vega-lite')]);
  (vega as unknown as { textMetrics: { width: typeof textWidth } }).textMetrics.width = textWidth;
  // Vega parses dates in place, so it gets copies of the rows.
  const full = { config: CONFIG, ...spec, ...SIZE, data: { values: structuredClone(data) } } as TopLevelSpec;
  return new vega.View(vega.parse(compile(full).spec), { renderer: 'none' }).toSVG();
}
