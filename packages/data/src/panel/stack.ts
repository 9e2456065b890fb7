// Shows a file that has assets across as one with a row for each asset and date.
import { lookUp, usedValues, type Columns, type ColumnRequest } from '../formats/columns.js';
import { checkNumbers, type Source } from '../formats/source.js';
import { plainId } from '../parse/names.js';
import { isPriceColumn } from '../prices/columns.js';

/** A column of the wide file, and what it holds. */
export interface StackedColumn {
  column: number;
  id: string;
  field: string;
}

/** How pandas names a column that has two levels, in Parquet. Text files are given the same names. */
export const twoLevelName = (upper: string, lower: string) => `('${upper}', '${lower}')`;
const TWO_LEVELS = /^\('(.*)', '(.*)'\)$/;
/** As in quantmod's `AAPL.Close`, or a flattened `Close_AAPL`. */
const FIELD = '(?:adj[._ ]?)?close|adjusted|open|high|low|volume|dividends|stock[._ ]splits';
const JOINED = [new RegExp(`^(${FIELD})[._ ](.+)$`, 'i'), new RegExp(`^(.+?)[._ ](${FIELD})$`, 'i')];

export function splitName(name: string): Omit<StackedColumn, 'column'> | undefined {
  if (isPriceColumn(name)) return undefined;
  const [, first, second] = [TWO_LEVELS, ...JOINED].map((pattern) => pattern.exec(name)).find(Boolean) ?? [];
  if (!first || !second) return undefined;
  // LOW and OPEN are tickers too, and fields are not written in capitals.
  const isFirst = isPriceColumn(first) && !(isPriceColumn(second) && first === first.toUpperCase());
  if (!isFirst && !isPriceColumn(second)) return undefined;
  return isFirst ? { field: first, id: plainId(second) } : { field: second, id: plainId(first) };
}

/**
 * The file stacked, if its columns are named after an asset and a field. Only names of two levels are so distinctive
 * that other columns, beside the dates and an index, can be passed over.
 */
export function stackFields(source: Source, isKey: (column: number) => boolean, date: () => number): Source {
  const others = [...source.names.keys()].filter((column) => !isKey(column));
  const fielded = others.filter((column) => splitName(source.names[column]));
  const extras = others.filter((column) => !splitName(source.names[column]));
  const isTwoLevel = TWO_LEVELS.test(source.names[fielded[0]]);
  const cells = fielded.map((column) => ({ column, ...splitName(source.names[column])! }));
  if ((extras.length > 0 && !isTwoLevel) || !cells.some(({ field }) => /close|adjusted/i.test(field)))
    return source;
  return {
    ...stack(source, date(), cells, (request) => source.read(request)),
    stacked: isTwoLevel ? 'yfinance' : 'fields',
    ignored: Object.fromEntries(extras.map((column) => [source.names[column], 'not part of a price bar'])),
  };
}

/** A source with the columns `id`, the dates and each field. A row is left out if it has none of the numbers asked for. */
export function stack(
  source: Source,
  date: number,
  cells: StackedColumn[],
  readWide: (request: ColumnRequest) => Promise<Columns>,
): Source {
  const fields = [...new Set(cells.map(({ field }) => field))];
  const ids = [...new Set(cells.map(({ id }) => id))];
  const columnOf = new Map(cells.map(({ column, id, field }) => [`${field}\n${id}`, column]));
  const [ID, DATE, FIRST_FIELD] = [0, 1, 2];

  async function read({ numbers: requested, bulk = [] }: ColumnRequest): Promise<Columns> {
    const wanted = [...new Set([...requested, ...bulk])];
    const positions = ids.map((id) =>
      wanted.map((j) => columnOf.get(`${fields[j - FIRST_FIELD]}\n${id}`) ?? -1),
    );
    const existing = positions.flat().filter((column) => column >= 0);
    const wide = await readWide({ texts: [date], numbers: existing });
    for (const column of existing) checkNumbers(source, wide, column);
    const series = positions.map((own) => own.map((column) => wide.numbers.get(column)));

    const [assetOfRow, wideRow] = [0, 1].map(() => new Int32Array(ids.length * wide.rows));
    let rows = 0;
    series.forEach((own, asset) => {
      const known = own.filter((values) => values !== undefined);
      for (let row = 0; row < wide.rows; row++) {
        if (known.every((values) => Number.isNaN(values[row]))) continue;
        assetOfRow[rows] = asset;
        wideRow[rows++] = row;
      }
    });
    const gather = (k: number) => {
      const values = new Float64Array(rows);
      for (let row = 0; row < rows; row++) values[row] = series[assetOfRow[row]][k]?.[wideRow[row]] ?? NaN;
      return values;
    };
    const dates = wide.texts.get(date)!;
    const numbers = new Map(wanted.map((j, k) => [j, gather(k)]));
    return {
      rows,
      texts: new Map([
        [ID, usedValues({ codes: assetOfRow.subarray(0, rows), values: ids })],
        [DATE, usedValues({ codes: lookUp(wideRow.subarray(0, rows), dates.codes), values: dates.values })],
      ]),
      numbers,
      eachBlock(visit) {
        const values = new Float32Array(bulk.length * rows);
        bulk.forEach((j, k) => values.set(numbers.get(j)!, k * rows));
        visit({ start: 0, rows, values, rowStep: 1, columnStep: rows });
        return Promise.resolve();
      },
      parseErrors: new Map(),
      percentSigns: new Set(),
      locate: (row) => wide.locate(wideRow[row]),
    };
  }

  return {
    ...source,
    names: ['id', 'date', ...fields],
    sample: [ids, source.sample[date], ...fields.map(() => [])],
    isText: [true, true, ...fields.map(() => false)],
    stacked: 'wide',
    read,
  };
}
