// Columns as any format gives them.

/** A named column with a value for each row. NaN is missing. */
export interface Series {
  name: string;
  values: Float64Array;
}

/** A dictionary-encoded column of text: each distinct value is stored once. */
export interface Dictionary {
  codes: Int32Array;
  values: string[];
}

/** Each code's entry in `table`. On millions of rows, this loop is several times faster than `map`. */
export function lookUp(codes: Int32Array, table: ArrayLike<number>): Int32Array {
  const entries = new Int32Array(codes.length);
  for (let row = 0; row < codes.length; row++) entries[row] = table[codes[row]];
  return entries;
}

/** The same column, without the values that no row has. */
export function usedValues({ codes, values }: Dictionary): Dictionary {
  const isUsed = new Uint8Array(values.length);
  for (let row = 0; row < codes.length; row++) isUsed[codes[row]] = 1;
  const used: string[] = [];
  const renumbered = values.map((value, code) => (isUsed[code] ? used.push(value) - 1 : -1));
  return { codes: lookUp(codes, renumbered), values: used };
}

/** Positions of the columns to read, by the form in which they are wanted. */
export interface ColumnRequest {
  texts: number[];
  numbers: number[];
  /** Many columns, wanted in single precision. */
  bulk?: number[];
}

/** Part of the bulk columns. Row `start + i` of bulk column `k` is `values[i * rowStep + k * columnStep]`. */
export interface Block {
  start: number;
  rows: number;
  values: Float32Array | Float64Array;
  rowStep: number;
  columnStep: number;
}

/** The requested columns, by position. NaN is missing. */
export interface Columns {
  rows: number;
  texts: Map<number, Dictionary>;
  numbers: Map<number, Float64Array>;
  /** Passes every value of the bulk columns to `visit`, once. */
  eachBlock(visit: (block: Block) => void): Promise<void>;
  /** The first cell of a column that should have been a number and is not. */
  parseErrors: Map<number, { where: string; text: string }>;
  /** Columns written with percent signs, which are decimals by now. */
  percentSigns: Set<number>;
  /** Where a row is in the file, for a message. */
  locate(row: number): string;
}

/** Leaves out the rows that are missing in every one of `positions`, unless all do. There must be no bulk columns. */
export function withoutEmptyRows(columns: Columns, positions: number[]): Columns {
  const series = positions.map((column) => columns.numbers.get(column)!);
  const all = new Int32Array(columns.rows);
  let rows = 0;
  for (let row = 0; row < columns.rows; row++) {
    let k = 0;
    while (k < series.length && Number.isNaN(series[k][row])) k++;
    if (k < series.length) all[rows++] = row;
  }
  if (rows === 0 || rows === columns.rows || positions.some((column) => columns.parseErrors.has(column)))
    return columns;
  const kept = all.subarray(0, rows);
  const pick = (values: Float64Array) => new Float64Array(kept).map((row) => values[row]);
  return {
    ...columns,
    rows,
    texts: new Map(
      Array.from(columns.texts, ([j, { codes, values }]) => [
        j,
        usedValues({ codes: lookUp(kept, codes), values }),
      ]),
    ),
    numbers: new Map(Array.from(columns.numbers, ([j, values]) => [j, pick(values)])),
    locate: (row) => columns.locate(kept[row]),
  };
}
