// The inputs of the optimisers and the forecasting studies.
import { Random } from '@factorlab/core';
import { describe, expect, test } from 'vitest';
import {
  readLimits,
  readMoments,
  readOrderBook,
  readPredictors,
  readPriceSeries,
  readScenarios,
} from '../src/index.js';
import { monthEnds, refusal, scratch } from './files.js';

const { save } = scratch();
const closeTo = (values) => values.map((value) => expect.closeTo(value, 12));

describe('scenarios', () => {
  test.each([
    ['undated', ['B,A', '-0.1,0.1', '0.25,-0.5']],
    ['with an empty row', ['date,A,B', '2020-01-31,,', '2020-02-29,0.1,-0.1', '2020-03-31,-0.5,0.25']],
    [
      "French's",
      [
        'This file was created by a test.',
        '',
        ',B,A',
        '202002,-10,10',
        '202003,25,-50',
        '',
        'Annual',
        ',B,A',
        '2020,1,2',
      ],
    ],
    ['percent signs', ['draw,A,B', '1,10%,-10%', '2,-50%,25%']],
    ['wide prices', ['date,A,B', '2020-01-31,100,40', '2020-02-29,110,36', '2020-03-31,55,45']],
    ['long', ['id,date,ret', 'A,2020-02,0.1', 'B,2020-02,-0.1', 'A,2020-03,-0.5', 'B,2020-03,0.25']],
  ])('are the same in this form: %s', async (_, lines) => {
    const { ids, scenarios } = await readScenarios(save(lines));
    expect([ids, [...scenarios]]).toEqual([['A', 'B'], closeTo([0.1, -0.1, -0.5, 0.25])]);
  });

  test("French's risk-free rate is not an asset, and his missing codes are not returns", async () => {
    const french = (last) =>
      save([
        'This file was created by a test.',
        '',
        ',Mkt-RF,SMB,RF',
        '20200102,1,2,0.01',
        `20200103,-1,${last},0.01`,
      ]);
    expect(await readScenarios(french(0.5))).toMatchObject({ ids: ['Mkt-RF', 'SMB'], periodsPerYear: 252 });
    expect(await refusal(readScenarios(french(-99.99)))).toMatch(/line 5 has no return for "SMB"/);
  });
});

describe('moments', () => {
  const mean = save(['id,mean', 'B,0.02', 'A,0.01']);
  const covariance = save(['id,A,B', 'A,0.004,0.001', 'B,0.001,0.009']);

  test.each([
    [['id,A,B,Remarks', 'A,0.004,0.001,checked', 'B,0.001,0.009,']],
    [['B,A,id', '0.001,0.004,A', '0.009,0.001,B']],
    [['B,A,ticker', '0.001,0.004,A', '0.009,0.001,B']],
    [['B,A', '0.009,0.001', '0.001,0.004']],
  ])('a covariance may be laid out so: %j', async (lines) => {
    expect(await readMoments({ mean, covariance: save(lines) })).toEqual(
      await readMoments({ mean, covariance }),
    );
  });

  test('either file in percent is refused, unless both are and say so', async () => {
    const percent = {
      mean: save(['id,mean', 'A,0.3', 'B,0.4']),
      covariance: save(['id,A,B', 'A,40,10', 'B,10,90']),
    };
    for (const units of [undefined, 'percent'])
      expect(await refusal(readMoments({ ...percent, covariance }, { units }))).toMatch(
        /as if they were in percent/,
      );
    expect(await refusal(readMoments({ ...percent, mean }))).toMatch(/typical variance .* percent/);
    expect([...(await readMoments(percent, { units: 'percent' })).covariance]).toEqual([
      0.004, 0.001, 0.001, 0.009,
    ]);
    expect([...(await readMoments({ mean: save(['id,mean', 'A,1%', 'B,2%']), covariance })).mean]).toEqual([
      0.01, 0.02,
    ]);
  });

  test('limits may have percent signs and remarks', async () => {
    expect((await readLimits({ bounds: save(['id,min,max,note', 'A,,10%,by mandate']) })).bounds).toEqual([
      { ids: ['A'], max: 0.1 },
    ]);
  });
});

describe('predictors', () => {
  const random = new Random(1);
  const returns = [...random.normals(121)].map((z) => 0.04 * z);
  const file = (name, value, target = (t) => returns[t]) =>
    save([`date,y,${name}`, ...monthEnds(120).map((date, t) => [date, target(t), value(t)].join())]);

  test.each([0, 0.008, 0.025])(
    "next period's return with noise of %f is refused until it is named",
    async (noise) => {
      const leaking = file('score', (t) => returns[t + 1] + noise * random.normal());
      expect(await refusal(readPredictors(leaking))).toMatch(/"score" tracks the return.*`predictors`/);
      expect((await readPredictors(leaking, { predictors: ['score'] })).predictors).toHaveLength(1);
    },
  );

  test('a predictor with a correlation of 0.3 is never refused', async () => {
    for (let trial = 0; trial < 30; trial++)
      expect((await readPredictors(file('x', (t) => returns[t + 1] + 0.127 * random.normal()))).layout).toBe(
        'table',
      );
  });

  test.each([100, 0.05])('a target of prices near %f is refused, or made returns', async (start) => {
    const prices = returns.map((_, t) =>
      returns.slice(0, t + 1).reduce((price, value) => price * (1 + value), start),
    );
    const priced = file(
      'x',
      () => random.normal(),
      (t) => prices[t],
    );
    expect(await refusal(readPredictors(priced))).toMatch(/like prices.*`units`/);
    expect([...(await readPredictors(priced, { units: 'prices' })).target.slice(1)]).toEqual(
      closeTo(returns.slice(1, 120)),
    );
  });

  test('a target in percent must say so', async () => {
    const percent = file(
      'x',
      () => random.normal(),
      (t) => 100 * returns[t],
    );
    expect(await refusal(readPredictors(percent))).toMatch(/percent.*`units`/);
    expect((await readPredictors(percent, { units: 'percent' })).target[5]).toBeCloseTo(returns[5], 14);
  });

  test("Goyal's newer names stand for the older ones", async () => {
    const { layout, column } = await readPredictors(
      save(['yyyymm,price,d12,e12,ret,Rfree', '202001,100,2,5,0.01,0', '202002,90,2,5,-0.1,0']),
    );
    expect([layout, [...column('Index')], [...column('CRSP_SPvw')]]).toEqual([
      'goyal',
      [100, 90],
      [0.01, -0.1],
    ]);
  });
});

test("a series of prices skips Yahoo's empty days, and may be yfinance's or FRED's", async () => {
  const rows = ['2020-01-02,10', '2020-01-03,null', '2020-01-06,11'];
  for (const head of ['Date,Close', 'Price,Close\nTicker,A\nDate,', 'observation_date,SP500'])
    expect(await readPriceSeries(save([head, ...rows]))).toMatchObject({
      dates: ['2020-01-02', '2020-01-06'],
      prices: [10, 11],
    });
  expect(await refusal(readPriceSeries(save(['Price,Close,Close\nTicker,A,B', '2020-01-02,10,20'])))).toMatch(
    /has 2 assets/,
  );
});

describe('order books', () => {
  const plain = ({ book: { times, bid, ask, levels } }) => [
    times,
    [...bid],
    [...ask],
    ...levels.map(({ bidSize, askSize }) => [...bidSize, ...askSize]),
  ];

  test("LOBSTER's takes its times from the message file", async () => {
    const book = save(
      ['100200,5,100100,7,100300,1,100000,2', '100300,1,100100,6,9999999999,0,100000,2'],
      'X_2012-06-21_orderbook_2.csv',
    );
    expect(await refusal(readOrderBook(book))).toMatch(/X_2012-06-21_message_2.csv/);
    save(['34200.5,1,1,5,100200,-1', '34201,4,1,5,100200,-1'], 'X_2012-06-21_message_2.csv');
    const open = Date.UTC(2012, 5, 21, 9, 30);
    expect(plain(await readOrderBook(book))).toEqual([
      [open + 500, open + 1000],
      [10.01, 10.01],
      [10.02, 10.03],
      [7, 6, 5, 1],
      [2, 2, 1, 0],
    ]);
  });

  test("Bybit's changes are applied to its last snapshot", async () => {
    const line = (type, ts, b, a) => JSON.stringify({ topic: 'orderbook.50.X', type, ts, data: { b, a } });
    const lines = [
      line(
        'snapshot',
        1,
        [
          ['9', '1'],
          ['8', '2'],
        ],
        [
          ['11', '3'],
          ['12', '4'],
        ],
      ),
      line('delta', 2, [['10', '5']], [['11', '0']]),
      line('snapshot', 3, [['7', '6']], [['8', '7']]),
    ];
    expect(plain(await readOrderBook(save(lines), { levels: 2 }))).toEqual([
      [1, 2, 3],
      [9, 10, 7],
      [11, 12, 8],
      [1, 5, 6, 3, 4, 7],
      [2, 1, 0, 4, 0, 0],
    ]);
    expect(await refusal(readOrderBook(save([...lines, lines[1].slice(0, 30)])))).toMatch(
      /line 4 is not a message/,
    );
  });
});
