// Seeded data for the tests.
import { Random } from '@factorlab/core';

export const months = (count) =>
  Array.from({ length: count }, (_, t) => new Date(Date.UTC(1980, t + 1, 0)).toISOString().slice(0, 10));

export const minutes = (count) =>
  Array.from({ length: count }, (_, t) => new Date(Date.UTC(2020, 0, 1, 0, t)).toISOString());

/** Returns that load on the first of some predictors, none of which has a mean of zero. */
export function market(rows, { width = 3, slope = 0.01, seed = 1 } = {}) {
  const random = new Random(seed, 'market');
  const predictors = Array.from({ length: width }, (_, j) => ({
    name: `x${j}`,
    values: random.normals(rows).map((value) => value + 1 + j),
  }));
  const target = random
    .normals(rows)
    .map((noise, t) => 0.005 + slope * (predictors[0].values[t] - 1) + 0.04 * noise);
  return { dates: months(rows), target, predictors };
}

/** Log prices that follow `step`, given the last return and the last log price. */
export function prices(rows, step, seed = 1) {
  const random = new Random(seed, 'prices');
  let [last, level] = [0, 0];
  return Float64Array.from(
    { length: rows },
    () => 100 * Math.exp((level += last = step(random.normal(), last, level))),
  );
}

/** A copy in which the values from `row` on are different. */
export const changedFrom = (values, row) =>
  values.map((value, t) => (t < row ? value : value * (1.1 + 0.1 * Math.sin(t))));

export const SLOPES = { intercept: -0.1366, top: 0.6224, spread: 0, rejected: 0.1674, accepted: 0.0705 };

/**
 * A snapshot each second, with ten orders just before it is replaced. The next move has the paper's slopes on the
 * imbalances, which are worked out here afresh. Only the last order of each second may be seen to be rejected.
 */
export function feed(seconds, { noise = 0.1, seed = 1 } = {}) {
  const random = new Random(seed, 'feed');
  const book = { times: [], bid: [], ask: [], levels: [0, 1].map(() => ({ bidSize: [], askSize: [] })) };
  const orders = { times: [], sizes: [], rejected: [] };
  const flow = (ofRejected) => {
    const sizes = orders.sizes
      .slice(-100)
      .filter((_, i, all) => orders.rejected.at(i - all.length) === ofRejected);
    return sizes.reduce((a, b) => a + b, 0) / sizes.reduce((a, b) => a + Math.abs(b), 0) || 0;
  };
  for (let second = 0, mid = 1000; second < seconds; second++) {
    const [time, half] = [1.7e12 + 1000 * second, 0.05 * (1 + random.integer(3))];
    book.times.push(time);
    book.bid.push(mid - half);
    book.ask.push(mid + half);
    for (const level of book.levels) for (const side of Object.values(level)) side.push(random.uniform());
    for (let k = 0; k < 10; k++) {
      orders.times.push(time + 10 * k);
      orders.sizes.push(random.normal());
      orders.rejected.push(k === 9);
    }
    const [bid, ask] = Object.values(book.levels[0]).map((side) => side[second]);
    const signal =
      SLOPES.top * ((bid - ask) / (bid + ask)) + SLOPES.rejected * flow(true) + SLOPES.accepted * flow(false);
    mid *= 1 + (SLOPES.intercept + signal + noise * random.normal()) / 1e4;
  }
  return { book, orders };
}
