import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import { InputError, quoteNames } from '@factorlab/core';
import type { Sheet } from 'read-excel-file/node';
import { findColumn } from '../../parse/names.js';
import { quoteCell } from '../csv/escape.js';
import { openDelimited } from '../csv/reader.js';
import { damaged, place, type OpenOptions, type Source } from '../source.js';
import { uncalculatedCell, type Parts } from './uncached-formulas.js';

/** Opens a sheet as the CSV text that it would be saved as, so that the same rules apply to both. */
export async function openWorkbook(file: string, part: Parts, options: OpenOptions): Promise<Source> {
  const all = await readSheets(file).catch((error) => {
    throw damaged(file, 'a workbook', error);
  });
  const sheets = all.filter(({ data }) => data.length > 0);
  const names = sheets.map(({ sheet }) => sheet);
  const { table, decimal = 'point' } = options;
  const sheet = sheets[table === undefined ? 0 : findColumn(names, table)];
  if (sheets.length === 0) throw new InputError(`${place(file)} is an empty workbook.`);
  if (!sheet) {
    throw new InputError(
      `${place(file)} has no sheet ${JSON.stringify(table)}. Set \`table\` to one of ${quoteNames(names, 20)}.`,
    );
  }
  const uncalculated = await uncalculatedCell(part, sheet.sheet);
  if (uncalculated !== undefined) {
    throw new InputError(
      `${place(file, `cell ${uncalculated} of sheet ${JSON.stringify(sheet.sheet)}`)}: the formula has never been calculated, so it has no value. ` +
        'Open the workbook in a spreadsheet program, recalculate it and save it, or write values in place of formulas.',
    );
  }
  const formatCell = (cell: unknown) => {
    if (cell instanceof Date) return formatTime(cell);
    if (typeof cell === 'string') return quoteCell(cell.replace(/[\r\n]+/g, ' '));
    if (cell === null) return '';
    return decimal === 'point' ? JSON.stringify(cell) : `"${JSON.stringify(cell).replace('.', ',')}"`;
  };
  const text = Buffer.from(sheet.data.map((row) => row.map(formatCell).join()).join('\n'));
  return openDelimited(
    { file, format: 'xlsx', bytes: () => [[text, 1]] },
    { ...options, table: undefined, decimal },
  );
}

/** A time is stored as a fraction of a day, which the reader rounds down: 09:31 may come as 09:30:59.999. */
function formatTime(cell: Date): string {
  const time = new Date(cell.getTime() + Number(cell.getUTCMilliseconds() === 999));
  return time.toJSON()?.replace(/(T00:00:00\.000)?Z/, '') ?? '#VALUE!';
}

/**
 * The reader gets a thread of its own. Once apache-arrow is loaded, V8 takes its slow path for every `concat`, and the
 * reader, which times its own steps, then shrinks them until a long sheet overflows the stack.
 */
async function readSheets(file: string): Promise<Sheet[]> {
  const reader = createRequire(import.meta.url).resolve('read-excel-file/node');
  const worker = new Worker(
    `const { parentPort, workerData: { reader, file } } = require('node:worker_threads');
     require(reader)(file).then((sheets) => parentPort.postMessage(sheets));`,
    { eval: true, execArgv: [], workerData: { reader, file } },
  );
  const [sheets] = (await once(worker, 'message')) as [Sheet[]];
  return sheets;
}
