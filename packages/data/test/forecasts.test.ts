import { Random } from '@factorlab/core';
import { describe, expect, test } from 'vitest';
import { readPredictors } from '../src/index.js';
import { monthEnds, refusal, scratch } from './files.js';

const { save } = scratch();
const dates = monthEnds(400);
const [returns, signal, noise] = ['returns', 'signal', 'noise'].map((label) =>
  new Random(1, label).normals(dates.length).map((z) => 0.04 * z),
);
const table = (head, row, first = 0) =>
  save([head, ...dates.map((date, t) => `${date},${row(t)}`).slice(first)]);

describe.each([
  ['a table', table('date,x,ret', (t) => [signal[t], returns[t]])],
  ["Goyal's table", table('date,Index,D12,E12,Rfree,CRSP_SPvw', (t) => [100, 2, 5, 0.001, returns[t]])],
])('forecasts of %s', (_, file) => {
  const honest = (t) => 0.1 * returns[t] + noise[t];
  // They cover only the last 60 months.
  const forecasts = table('date,honest,peeks', (t) => [honest(t), returns[t] + 0.2 * noise[t]], 340);

  test.each([false, true])('are refused by name if they have seen the outcome', async (anyScale) => {
    expect(await refusal(readPredictors(file, { forecasts, anyScale }))).toMatch(
      /: "peeks" tracks.*`forecastColumns`/,
    );
  });

  test('are read if they are honest, or named', async () => {
    const names = async (options) => (await readPredictors(file, options)).forecasts.map(({ name }) => name);
    expect(await names({ forecasts: table('date,honest,actual', (t) => [honest(t), returns[t]]) })).toEqual([
      'honest',
    ]);
    expect(await names({ forecasts, forecastColumns: ['peeks'] })).toEqual(['peeks']);
  });
});
