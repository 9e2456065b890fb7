// Does the order book predict the next move of the mid price, and by more than the fee?
import {
  InputError,
  mean,
  neweyWest,
  neweyWestLags,
  parseOptions,
  quantile,
  type Options,
} from '@factorlab/core';
import { checkColumns, tabulate, type Series } from '../series.js';
import { bookSettings, type BookSettings } from '../settings.js';
import { compareAll, squaredErrors, type LossComparison } from '../stats/diebold-mariano.js';
import {
  leastSquares,
  logistic,
  predictRow,
  regress,
  sigmoid,
  type Regression,
} from '../stats/regression.js';
import {
  asOf,
  checkFeed,
  depthImbalance,
  flowImbalance,
  standardisedSpread,
  type Book,
  type Orders,
} from './imbalance.js';
import { savitzkyGolay } from './savitzky-golay.js';

export interface BookData {
  book: Book;
  /** With orders, the study has a row for each rejected one. Otherwise it has one for each snapshot. */
  orders?: Orders;
  /** Other models' probabilities that the mid price rises: for each snapshot, or for each order if there are orders. */
  forecasts?: readonly Series[];
}

export interface BookResult {
  /** Of the move in basis points, on all rows. `fullMove` is the fit with every imbalance and sign at +1. */
  regressions: (Regression & { name: string; fullMove: number })[];
  /** Rows over which errors may be correlated. */
  lags: number;
  /** Every row's time, and what the models were given on it. */
  inputs: { times: number[]; columns: Series[] };
  trainRows: number;
  /** The test rows: their times, and the moves that followed. */
  times: number[];
  moves: number[];
  /** Each model's probability of a rise on the test rows, and how often it was on the right side when the price moved. */
  models: {
    name: string;
    seesFuture: boolean;
    accuracy: number;
    standardError: number;
    probabilities: number[];
  }[];
  /** The full model, then the caller's, against the small one. Losses are Brier scores, where the price moved. */
  comparisons: LossComparison[];
  /** The least-squares move of the small and full models on the test rows, in basis points. */
  fitted: { name: string; meanSize: number; largest: number; shareOverFee: number; earned: number }[];
}

/** A judgement: fewer moves can neither fit nor test a classifier. */
const MIN_MOVES = 20;

/** The move of a linear model when its terms take these values. A term that is not named is 0. */
export function fittedMove(
  terms: readonly { name: string; coefficient: number }[],
  values: Record<string, number>,
): number {
  const valueOf = (name: string) => (name === 'intercept' ? 1 : (values[name] ?? 0));
  return terms.reduce((total, { name, coefficient }) => total + coefficient * valueOf(name), 0);
}

/** The rows that have a past to smooth and a future to score, and what was known on each. */
function observe({ book, orders }: BookData, { horizon, levels, flowWindow, smoothing }: BookSettings) {
  const mid = tabulate(book.times.length, (i) => (book.bid[i] + book.ask[i]) / 2);
  const clock = orders?.times ?? book.times;
  const events = Array.from(clock, (_, i) => i).filter(
    (i) =>
      (orders ? orders.rejected[i] && clock[i] >= book.times[smoothing - 1] : i >= smoothing - 1) &&
      clock[i] + 1000 * horizon <= book.times[mid.length - 1],
  );
  const times = events.map((i) => clock[i]);
  const ends = times.map((time) => time + 1000 * horizon);
  const [now, later] = [orders ? asOf(book.times, times) : events, asOf(book.times, ends)];
  const column = (name: string, values: ArrayLike<number>, rows = now): Series => ({
    name,
    values: tabulate(rows.length, (k) => values[rows[k]]),
  });
  const smoothed = (centred: boolean) =>
    savitzkyGolay(mid, { window: smoothing, centred }).map((value, i) => 1e4 * (value / mid[i] - 1) || 0);
  const flow = (name: string, given: Orders) =>
    column(name, flowImbalance(given, name === 'rejected', flowWindow), events);
  const depth = Math.min(levels, book.levels.length);
  return {
    events,
    times,
    ends,
    moves: tabulate(times.length, (k) => 1e4 * (mid[later[k]] / mid[now[k]] - 1)),
    top: column('top', depthImbalance(book, 0, 1)),
    depth: column('depth', depthImbalance(book, 0, depth)),
    deeper: Array.from({ length: depth - 1 }, (_, j) =>
      column(`level ${j + 2}`, depthImbalance(book, j + 1, j + 2)),
    ),
    spread: column('spread', standardisedSpread(book)),
    trailing: column('smoothed', smoothed(false)),
    centred: column('smoothed', smoothed(true)),
    sign: orders ? [column('sign', Array.from(orders.sizes, Math.sign), events)] : [],
    flows: orders ? [flow('rejected', orders), flow('accepted', orders)] : [],
  };
}

function ownProbabilities({ book, orders, forecasts = [] }: BookData, events: number[]): Series[] {
  checkColumns((orders ?? book).times.length, forecasts);
  return forecasts.map(({ name, values }) => {
    if (Array.from(values).some((p) => p < 0 || p > 1)) {
      throw new InputError(`${JSON.stringify(name)} in \`forecasts\` must hold probabilities, from 0 to 1.`);
    }
    return { name, values: events.map((i) => values[i]) };
  });
}

export function bookStudy(data: BookData, options: Options<typeof bookSettings> = {}): BookResult {
  const settings = parseOptions(bookSettings, options);
  checkFeed(data.book, data.orders);
  const seen = observe(data, settings);
  const { times, ends, moves, top, depth, deeper, spread, trailing, centred, sign, flows } = seen;

  // A training row whose move is still under way when the test begins would leak, so it is purged.
  const split = times.indexOf(times[Math.floor(settings.trainShare * times.length)]);
  const train = [...times.keys()].filter((k) => ends[k] <= times[split]);
  const test = [...times.keys()].slice(split);
  const [trainMoved, testMoved] = [train, test].map((rows) => rows.filter((k) => moves[k] !== 0));
  if (Math.min(trainMoved.length, testMoved.length) < MIN_MOVES) {
    throw new InputError(
      `The study needs ${MIN_MOVES} rows followed by a move of the mid price to fit on, and ${MIN_MOVES} to test on, but the ${data.book.times.length} snapshots give ${trainMoved.length} and ${testMoved.length}. Give a longer feed, or change \`horizon\`.`,
    );
  }
  // HAC lags cover twice the usual overlap of moves, since Bartlett's weights fade.
  const overlaps = asOf(times, ends).map((last, k) => last - k);
  const lags = Math.max(neweyWestLags(times.length), Math.ceil(2 * quantile(overlaps, 0.95)));

  const specifications: Record<string, Series[]> = data.orders
    ? { rejection: sign, 'rejected-flow': [...sign, flows[0]], comparative: [top, spread, ...flows] }
    : {
        'top-of-book': [top],
        depth: [depth],
        comparative: [top, spread, ...(deeper.length > 0 ? [depth] : [])],
      };
  const regressions = Object.entries(specifications).map(([name, columns]) => {
    const regression = regress(moves, columns, lags);
    const atFull = { top: 1, depth: 1, sign: 1, rejected: 1, accepted: 1 };
    return { name, ...regression, fullMove: fittedMove(regression.terms, atFull) };
  });

  const small = [top, ...sign];
  const full = [...small, depth, ...deeper, spread, ...flows, trailing];
  const inputs = {
    small,
    full,
    'small-trailing': [...small, trailing],
    'small-centred': [...small, centred],
    constant: [],
  };
  const rose = moves.map((move) => Number(move > 0));
  const classifiers = Object.entries(inputs).map(([name, columns]) => {
    const coefficients = logistic(rose, columns, trainMoved);
    return { name, values: moves.map((_, k) => sigmoid(predictRow(coefficients, columns, k))) };
  });
  const own = ownProbabilities(data, seen.events);
  const [benchmark, complex] = classifiers;
  const comparisons = compareAll([complex, ...own], benchmark, testMoved, squaredErrors(rose), lags);

  const models = [...classifiers, ...own].map(({ name, values }, m) => {
    const hits = testMoved.flatMap((k) =>
      Number.isNaN(values[k]) ? [] : Number(values[k] > 0.5 === moves[k] > 0),
    );
    const accuracy = mean(hits);
    const influence = Float64Array.from(hits, (hit) => (hit - accuracy) / hits.length);
    const seesFuture = Object.values<Series[]>(inputs)[m]?.includes(centred) ?? false;
    const standardError = neweyWest(influence, lags);
    return { name, seesFuture, accuracy, standardError, probabilities: test.map((k) => values[k]) };
  });
  const fitted = Object.entries({ small, full }).map(([name, columns]) => {
    const coefficients = leastSquares(moves, columns, train);
    const forecasts = test.map((k) => predictRow(coefficients, columns, k));
    const sizes = forecasts.map(Math.abs);
    return {
      name,
      meanSize: mean(sizes),
      largest: quantile(sizes, 1),
      shareOverFee: mean(sizes.map((size) => Number(size > settings.fee))),
      earned: mean(test.map((k, i) => Math.sign(forecasts[i]) * moves[k])),
    };
  });
  return {
    ...{ regressions, lags, models, comparisons, fitted },
    inputs: { times, columns: full },
    trainRows: train.length,
    times: times.slice(split),
    moves: [...moves.subarray(split)],
  };
}
