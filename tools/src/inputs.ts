// Simulated files for the benchmarks of whole commands.
import { Random } from '@factorlab/core';
import { writeTable } from '@factorlab/data';

const range = (length: number) => Array.from({ length }, (_, i) => i);
const monthEnd = (t: number, year = 1980) => new Date(Date.UTC(year, t + 1, 0)).toISOString().slice(0, 10);
const names = (prefix: string, count: number) => range(count).map((i) => `${prefix}${i + 1}`);

/** Months x assets, with a market factor. */
function returns(months: number, assets: number): number[][] {
  const random = new Random(41, 'returns', months, assets);
  const betas = random.normals(assets).map((z) => 1 + 0.3 * z);
  return range(months).map(() => {
    const market = 0.006 + 0.045 * random.normal();
    return Array.from(betas, (beta) => beta * market + 0.08 * random.normal());
  });
}

export const writeWide = (file: string, months: number, assets: number) =>
  writeTable(
    file,
    ['date', ...names('s', assets)],
    returns(months, assets).map((row, t) => [monthEnd(t), ...row]),
  );

export function writePrices(file: string, months: number, assets: number) {
  const prices = range(assets).map(() => 50);
  const rows = returns(months, assets).flatMap((row, t) =>
    row.map((earned, i) => [
      monthEnd(t),
      `s${i}`,
      (prices[i] *= Math.exp(earned)),
      1e5 * (1 + Math.abs(earned)),
    ]),
  );
  return writeTable(file, ['date', 'ticker', 'adj_close', 'volume'], rows);
}

/** Shaped like Kelly, Malamud and Zhou's GYdata.csv: 14 slow predictors and a return, from 1927. */
export function writePredictors(file: string, months = 1128, predictors = 14) {
  const random = new Random(41, 'predictors');
  let state = random.normals(predictors);
  const rows = range(months).map((t) => {
    const earned = 0.005 + 0.002 * state[0] + 0.05 * random.normal();
    state = state.map((x) => 0.98 * x + 0.2 * random.normal());
    return [monthEnd(t, 1927).slice(0, 7).replace('-', ''), ...state, earned];
  });
  return writeTable(file, ['yyyymm', ...names('x', predictors), 'Y'], rows);
}

/** The top of an order book, a minute apart, which also serves as bars. */
export function writeQuotes(file: string, count: number) {
  const random = new Random(41, 'quotes');
  let mid = 100;
  const rows = range(count).map((t) => {
    mid *= 1 + random.normal() / 1e3;
    return [
      new Date(Date.UTC(2020, 0, 1, 0, t)).toISOString(),
      mid - 0.01,
      random.uniform(),
      mid + 0.01,
      random.uniform(),
      mid,
    ];
  });
  return writeTable(file, ['timestamp', 'bid_price', 'bid_size', 'ask_price', 'ask_size', 'close'], rows);
}
