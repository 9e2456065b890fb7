import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { workspace } from './cli.js';

const { path, read, json, refusal } = workspace();

test('a run.json given as a config file is checked as it is in its folder', () => {
  writeFileSync(path('scenarios.csv'), 'A,B\n0.01,0.02\n0.03,-0.01\n0,0.01\n');
  const first = json('portfolio optimize --scenarios scenarios.csv --gamma 3 --out first');
  expect(json('portfolio optimize --config first/run.json --out again')).toEqual(first);

  const refusalWith = (change) => {
    writeFileSync(path('changed.json'), JSON.stringify({ ...JSON.parse(read('first/run.json')), ...change }));
    return refusal('portfolio optimize --config changed.json');
  };
  expect(refusalWith({ version: 2, settings: 'of a new shape' })).toMatch(/format version 2.*Upgrade/);
  expect(refusalWith({ settings: null })).toContain('damaged');
  expect(refusalWith({ command: 'ablate' })).toContain('records a run of "ablate"');
});
