import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { InputError } from '@factorlab/core';
import { afterAll, expect } from 'vitest';
import { pathLiteral, withDatabase } from '../src/formats/columnar/duckdb.js';
import { readPanel } from '../src/index.js';

export const shared = fileURLToPath(new URL('../../../../shared/data/', import.meta.url));
export const hasShared = existsSync(shared);
if (!hasShared) console.warn(`Skipping the tests on real data, as ${shared} is absent.`);

/** A scratch folder, removed after the file's tests, and ways to put files in it. */
export function scratch() {
  const dir = mkdtempSync(join(tmpdir(), 'factorlab-data-'));
  afterAll(() => rmSync(dir, { recursive: true, force: true }));
  let count = 0;
  const path = (name = `${count++}.csv`) => join(dir, name);
  const save = (content, name?) => {
    const file = path(name);
    writeFileSync(file, Array.isArray(content) ? content.join('\n') : content);
    return file;
  };
  return {
    dir,
    path,
    save,
    read: (content, options?) => readPanel(save(content), options),
    async saveParquet(select, name = `${count++}.parquet`) {
      await withDatabase((db) => db.run(`COPY (${select}) TO ${pathLiteral(path(name))} (FORMAT parquet)`));
      return path(name);
    },
  };
}

/** A panel without the record of where it came from. */
export const content = (panel) => ({ ...panel, source: undefined });

export const returnsOf = (panel, id) => panel.returns.map((returns) => returns[panel.assets.indexOf(id)]);

export async function refusal(work) {
  const error = await work.then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(InputError);
  return error.message;
}

export const monthEnds = (count) =>
  Array.from({ length: count }, (_, t) => new Date(Date.UTC(2015, t + 1, 0)).toISOString().slice(0, 10));

export function weekdays(first, count) {
  const all = Array.from({ length: 2 * count }, (_, t) => new Date(Date.parse(first) + t * 86_400_000));
  return all
    .filter((day) => day.getUTCDay() % 6)
    .slice(0, count)
    .map((day) => day.toISOString().slice(0, 10));
}
