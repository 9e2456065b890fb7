import { InputError } from '@factorlab/core';
import { lookUp, type Columns, type ColumnRequest } from '../formats/columns.js';
import { numbersOf, place, type Source } from '../formats/source.js';
import { findColumn } from '../parse/names.js';
import { JKP_FLAGS, JKP_SOURCE } from '../vendors/jkp.js';

/** Columns that are 1 on the rows to keep. The last is what `panelToArrow` writes. */
export const FLAGS = [...JKP_FLAGS, 'in_universe'];

interface Options {
  screens: boolean;
  country: string;
  dropNano: boolean;
}

export interface Screens extends ColumnRequest {
  apply(columns: Columns): {
    /** How many screens each row fails. */
    failures: Uint8Array;
    /** How many rows each screen dropped, of those that the earlier ones kept. */
    dropped: Record<string, number>;
    /** The rows whose returns are not to be used either. */
    untrusted: number[];
  };
}

/** The JKP screens for which the file has a column. */
export function findScreens(source: Source, { screens, country, dropNano }: Options): Screens {
  const isUsa = country.toUpperCase() === 'USA';
  if (!isUsa && !(screens && findColumn(source.names, 'excntry') >= 0)) {
    throw new InputError(
      `\`country\` has no effect ${screens ? `on ${place(source.file)}, which has no column "excntry"` : 'with `screens` off'}. Leave it out.`,
    );
  }
  const rules = [
    ...FLAGS.map((name) => ({ name, wanted: screens, keeps: undefined })),
    { name: 'excntry', wanted: screens, keeps: (text: string) => text === country.toLowerCase() },
    // CRSP covers no other country.
    { name: JKP_SOURCE, wanted: screens && isUsa, keeps: undefined },
    { name: 'size_grp', wanted: dropNano, keeps: (text: string) => text !== 'nano' },
  ]
    .map((rule) => ({ ...rule, column: findColumn(source.names, rule.name) }))
    .filter(({ wanted, column }) => wanted && column >= 0);
  return {
    texts: rules.filter(({ keeps }) => keeps).map(({ column }) => column),
    numbers: rules.filter(({ keeps }) => !keeps).map(({ column }) => column),
    apply(columns) {
      const failures = new Uint8Array(columns.rows);
      const dropped: Record<string, number> = {};
      const untrusted: number[] = [];
      for (const { name, column, keeps } of rules) {
        const coded = columns.texts.get(column);
        const kept = keeps && coded?.values.map((text) => Number(keeps(text.toLowerCase())));
        const flags = kept ? lookUp(coded!.codes, kept) : numbersOf(source, columns, column);
        let count = 0;
        for (let row = 0; row < failures.length; row++)
          if (flags[row] !== 1 && failures[row]++ === 0) count++;
        dropped[name] = count;
        if (name === JKP_SOURCE) flags.forEach((flag, row) => flag === 0 && untrusted.push(row));
      }
      if (failures.includes(0)) return { failures, dropped, untrusted };
      const counts = Object.entries(dropped).map(([name, count]) => `${name} dropped ${count}`);
      throw new InputError(
        `No row of ${place(source.file)} passes the screens: ${counts.join(', ')}. Set \`country\`, or turn \`screens\` off.`,
      );
    },
  };
}
