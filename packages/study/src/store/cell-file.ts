import { InputError } from '@factorlab/core';
import { sortKeys } from './hash.js';
import { readJson } from './json.js';
import { checksumOf, type RunFolder } from './run-folder.js';

interface CellName {
  file: string;
  label: string;
  settings: unknown;
}

export function writeCell(
  folder: RunFolder,
  { file, label, settings }: CellName,
  result: unknown,
): Promise<void> {
  const ordered: unknown = JSON.parse(JSON.stringify(settings, sortKeys));
  return folder.write(
    file,
    JSON.stringify({ label, settings: ordered, checksum: checksumOf(result), result }),
  );
}

export async function readCell<Result>(folder: RunFolder, file: string): Promise<Result> {
  const cell = (await readJson(folder.file(file)).catch(() => null)) as {
    checksum?: string;
    result?: Result;
  } | null;
  if (cell?.result !== undefined && [undefined, checksumOf(cell.result)].includes(cell.checksum))
    return cell.result;
  throw new InputError(
    `${JSON.stringify(folder.file(file))} is missing, cut short or damaged. ` +
      "Delete it, if it is there, and run the study's command again to redo that cell.",
  );
}
