import { InputError } from '@factorlab/core';
import { JKP_FLAGS } from './jkp.js';
import { findColumn, numbersOf, place, type Columns, type Request, type Source } from './source.js';

interface Options {
  screens: boolean;
  country: string;
  dropNano: boolean;
}

export interface Screens extends Request {
  /** Which rows pass, and how many each screen dropped of those that the earlier ones kept. */
  apply(columns: Columns): { passes: Uint8Array; dropped: Record<string, number> };
}

/** The JKP screens for which the file has a column. */
export function findScreens(source: Source, { screens, country, dropNano }: Options): Screens {
  const rules = [
    ...JKP_FLAGS.map((name) => ({ name, wanted: screens, keeps: undefined })),
    { name: 'excntry', wanted: screens, keeps: (text: string) => text === country.toLowerCase() },
    { name: 'size_grp', wanted: dropNano, keeps: (text: string) => text !== 'nano' },
  ]
    .map((rule) => ({ ...rule, column: findColumn(source.names, rule.name) }))
    .filter(({ wanted, column }) => wanted && column >= 0);
  return {
    texts: rules.filter(({ keeps }) => keeps).map(({ column }) => column),
    numbers: rules.filter(({ keeps }) => !keeps).map(({ column }) => column),
    apply(columns) {
      const passes = new Uint8Array(columns.rows).fill(1);
      const dropped: Record<string, number> = {};
      for (const { name, column, keeps } of rules) {
        const coded = columns.texts.get(column);
        const kept = keeps && coded?.values.map((text) => keeps(text.toLowerCase()));
        const flags = kept
          ? coded!.codes.map((code) => Number(kept[code]))
          : numbersOf(source, columns, column);
        let count = 0;
        for (let row = 0; row < passes.length; row++) {
          if (flags[row] === 1) continue;
          count += passes[row];
          passes[row] = 0;
        }
        dropped[name] = count;
      }
      if (passes.includes(1)) return { passes, dropped };
      const counts = Object.entries(dropped).map(([name, count]) => `${name} dropped ${count}`);
      throw new InputError(
        `No row of ${place(source.file)} passes the screens: ${counts.join(', ')}. Set \`country\`, or turn \`screens\` off.`,
      );
    },
  };
}
