import type { TopLevelSpec } from 'vega-lite';
import type { CsvValue } from '../run-folder.js';

type WithoutData<Spec> = Spec extends unknown ? Omit<Spec, 'data'> : never;

export interface Figure {
  /** The name of its files under `figures/`. Never made from a user's text. */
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

const CONFIG = {
  font: 'Helvetica, Arial, sans-serif',
  background: 'white',
  view: { stroke: null, continuousWidth: 470, continuousHeight: 250 },
  axis: {
    labelFontSize: 11,
    titleFontSize: 12,
    titleFontWeight: 400,
    gridColor: '#e9edf1',
    domainColor: '#8793a1',
  },
  legend: {
    orient: 'bottom',
    title: null,
    labelFontSize: 12,
    labelLimit: 200,
    symbolStrokeWidth: 3,
    symbolOpacity: 1,
    columns: 3,
  },
  range: { category: COLOURS },
};

export async function renderFigure({ data, spec }: Figure): Promise<string> {
  const [vega, { compile }] = await Promise.all([import('vega'), import('vega-lite')]);
  // Vega parses dates in place, so it gets copies of the rows.
  const full = { config: CONFIG, ...spec, data: { values: structuredClone(data) } } as TopLevelSpec;
  return new vega.View(vega.parse(compile(full).spec), { renderer: 'none' }).toSVG();
}
