import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bookStudy, fittedMove, imbalance, savitzkyGolay } from '../src/index.js';
import { changedFrom, feed, SLOPES } from './samples.js';

const termsOf = (slopes) => Object.entries(slopes).map(([name, coefficient]) => ({ name, coefficient }));
const modelOf = (result, name) => result.models.find((model) => model.name === name);

test("the paper's imbalance and fitted moves", () => {
  expect([imbalance(70, 30), imbalance(0, 0)]).toEqual([0.4, 0]);
  const rejection = termsOf({ intercept: -0.1178, sign: 0.4242 });
  expect(fittedMove(rejection, { sign: 1 })).toBeCloseTo(0.3064, 10);
  expect(fittedMove(rejection, { sign: -1 })).toBeCloseTo(-0.542, 10);
  expect(
    fittedMove(termsOf({ ...SLOPES, spread: 0.0305 }), { top: 1, rejected: 1, accepted: 1 }),
  ).toBeCloseTo(0.7237, 10);
});

test('planted slopes are recovered from a simulated feed', () => {
  const { regressions, fitted } = bookStudy(feed(6000), { horizon: 1 });
  expect(regressions.map(({ terms }) => terms.map(({ name }) => name).join())).toEqual([
    'intercept,sign',
    'intercept,sign,rejected',
    'intercept,top,spread,rejected,accepted',
  ]);
  for (const { name, coefficient, standardError } of regressions[2].terms) {
    expect(Math.abs(coefficient - SLOPES[name]), name).toBeLessThan(3 * standardError);
    expect(standardError).toBeLessThan(0.012);
  }
  expect(regressions[2].fullMove).toBeCloseTo(0.7237, 1);
  expect(fitted.map(({ shareOverFee }) => shareOverFee)).toEqual([0, 0]);
});

test('Savitzky-Golay has the published weights, and keeps any cubic', () => {
  const impulse = Float64Array.of(0, 0, 0, 0, 35, 0, 0, 0, 0);
  const weights = [...savitzkyGolay(impulse, { window: 5, centred: true })].map(Math.round);
  expect(weights).toEqual([NaN, NaN, -3, 12, 17, 12, -3, NaN, NaN]);
  const coefficients = fc.array(fc.integer({ min: -9, max: 9 }), { minLength: 4, maxLength: 4 });
  fc.assert(
    fc.property(coefficients, fc.boolean(), (terms, centred) => {
      const cubic = Float64Array.from({ length: 41 }, (_, t) =>
        terms.reduce((total, term) => (total * t) / 10 + term, 0),
      );
      expect(savitzkyGolay(cubic, { centred })[25]).toBeCloseTo(cubic[25], 9);
    }),
    { seed: 1 },
  );
});

test('on a random walk, only the centred filter seems to work', () => {
  const result = bookStudy({ book: feed(3000, { noise: 50 }).book }, { horizon: 3 });
  expect(modelOf(result, 'small-centred')).toMatchObject({ seesFuture: true });
  expect(modelOf(result, 'small-centred').accuracy).toBeGreaterThan(0.65);
  expect(Math.abs(modelOf(result, 'small-trailing').accuracy - 0.5)).toBeLessThan(0.06);
});

test.each([true, false])('changing the future changes no earlier forecast (orders: %s)', (withOrders) => {
  const { book, orders } = feed(600);
  const run = (given, sizes) =>
    bookStudy({ book: given, orders: withOrders ? { ...orders, sizes } : undefined });
  const whole = run(book, orders.sizes);
  // All changes from just after the first test row, so that a training row which reached past it would show.
  const row = book.times.findIndex((time) => time > whole.times[0]);
  const levels = book.levels.map(({ bidSize, askSize }) => ({ bidSize: changedFrom(bidSize, row), askSize }));
  const changed = { ...book, levels, bid: changedFrom(book.bid, row), ask: changedFrom(book.ask, row) };
  const other = run(changed, changedFrom(orders.sizes, 10 * row));
  whole.models.forEach(({ name, seesFuture, probabilities: probabilities }, m) => {
    expect(other.models[m].probabilities[0] === probabilities[0], name).toBe(!seesFuture);
  });
});

test("a caller's probabilities are scored, and wrong input is refused", () => {
  const { book } = feed(400);
  const values = book.times.map((_, i) =>
    Number(book.bid[i + 1] + book.ask[i + 1] > book.bid[i] + book.ask[i]),
  );
  const result = bookStudy({ book, forecasts: [{ name: 'oracle', values }] }, { horizon: 1 });
  expect(result.comparisons[1]).toMatchObject({ name: 'oracle', against: 'small', loss: 0 });
  expect(modelOf(result, 'oracle').accuracy).toBe(1);
  expect(() => bookStudy({ book, forecasts: [{ name: 'bid', values: book.bid }] })).toThrow(/from 0 to 1/);
  expect(() => bookStudy(feed(50))).toThrow(/longer feed/);
  expect(() => bookStudy({ book: { ...book, bid: book.bid.with(5, NaN) } })).toThrow(/no best bid/);
});
