// Jobs that cannot fit, on a machine that claims to have 250 MB.
import { existsSync, writeFileSync } from 'node:fs';
import { Random } from '@factorlab/core';
import { afterEach, expect, test, vi } from 'vitest';
import { workspace } from './cli.js';

const { json, path, refusal } = workspace();
const SMALL_MACHINE = '--import data:text/javascript,process.constrainedMemory=()=>250e6';
afterEach(() => vi.unstubAllEnvs());

const random = new Random(1);
function write(file, names, rows, value = () => 0.01 * random.normal()) {
  const lines = Array.from({ length: rows }, (_, t) => [1e9 + 86_400 * t, ...names.map(value)].join());
  writeFileSync(path(file), [['date', ...names].join(), ...lines].join('\n'));
}
const names = (count) => Array.from({ length: count }, (_, j) => `x${j}`);
write('wide.csv', names(2500), 6);
write('series.csv', ['ret', ...names(100)], 800);
write('bars.csv', ['close'], 50_000, () => 1 + random.uniform());

test.each([
  ['portfolio optimize --scenarios wide.csv', 'fewer assets'],
  ['portfolio backtest wide.csv', '--assets'],
  ['forecast timing series.csv --window 600', '--window'],
  ['forecast weak-signals series.csv --folds 100', '--folds'],
  ['forecast book bars.csv', '--levels'],
  ['forecast price bars.csv --lags 60', '--lags'],
  ['forecast fair-value bars.csv --lookback 256', '--lookback'],
])('%s is refused with an estimate, before it writes anything', (line, remedy) => {
  vi.stubEnv('NODE_OPTIONS', SMALL_MACHINE);
  const message = refusal(`${line} --out refused`);
  expect(message).toMatch(/needs about [\d.]+ GB of memory, and there is 0.25 GB/);
  expect(message).toContain(remedy);
  expect(existsSync(path('refused'))).toBe(false);
});

test('a backtest that needs no covariance fits', () => {
  vi.stubEnv('NODE_OPTIONS', SMALL_MACHINE);
  expect(json('portfolio backtest wide.csv --strategies equal-weight').assets).toBe(2500);
});

test("a job is held to Node's heap too", () => {
  vi.stubEnv('NODE_OPTIONS', '--max-old-space-size=100');
  expect(refusal('portfolio optimize --scenarios wide.csv --frontier 10000')).toMatch(
    /about \d+ MB of JavaScript heap.*--frontier.*--max-old-space-size/,
  );
});
