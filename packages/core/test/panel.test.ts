import { readPanel } from '@factorlab/data';
import { tableFromJSON } from 'apache-arrow';
import { describe, expect, test } from 'vitest';
import { checkPanel, driftWeights, InputError, panelFromRows, Random, tradingCost } from '../src/index.js';

const day = (...parts: [number, number, number]) => new Date(Date.UTC(...parts)).toISOString().slice(0, 10);

/** Twelve assets, with late listings, missing rows, missing values and one date with no rows at all. */
function table(dateOf: (t: number, asset: number) => string) {
  const random = new Random(1, 'rows');
  const rows = [];
  for (let t = 0; t < 30; t++) {
    for (let asset = 0; asset < 12; asset++) {
      if (t === 17 || t < asset / 2 || random.uniform() < 0.05) continue;
      const maybe = (value: number) => (random.uniform() < 0.1 ? NaN : value);
      const [ret, value, momentum] = [...random.normals(3)].map((z) => maybe(0.03 * z));
      rows.push({
        id: `A${asset}`,
        date: dateOf(t, asset),
        ret,
        size: 1 + random.uniform(),
        value,
        momentum,
      });
    }
  }
  return rows;
}

describe('panelFromRows', () => {
  test.each([
    ['monthly', (t: number) => day(2020, t + 1, 0)],
    ['monthly, on days that differ', (t: number, asset: number) => day(2020, t + 1, -(asset % 3))],
    ['weekly', (t: number) => day(2020, 0, 3 + 7 * t)],
    ['daily', (t: number) => day(2020, 0, 6 + t + 2 * Math.floor(t / 5))],
  ])('agrees with readPanel on shuffled rows: %s', async (_, dateOf) => {
    const rows = table(dateOf);
    const read = await readPanel(tableFromJSON(rows), { size: 'size' });
    const panel = panelFromRows(new Random(2).permutation(rows.length).map((r) => rows[r]));
    expect(panel).toEqual({ ...read, source: undefined });
    checkPanel(panel);
  });

  test('keeps a skipped month, leaves missing returns missing, and takes other keys and Dates', () => {
    const rows = [
      { permno: 7, month: new Date(2020, 0, 31), r: 0.01, bm: 1, name: 'x' },
      { permno: 7, month: new Date('2020-02-29'), r: null, bm: 2 },
      { permno: 7, month: '2020-04', r: 0.03 },
      { permno: 7, month: '2020-05-31T00:00:00Z', bm: null },
    ];
    const panel = panelFromRows(rows, { id: 'permno', date: 'month', return: 'r' });
    expect(panel.dates).toEqual(['2020-01-31', '2020-02-29', '2020-03-31', '2020-04-30', '2020-05-31']);
    expect(panel.returns.map(([value]) => value)).toEqual([0.01, NaN, NaN, 0.03, NaN]);
    expect(panel.sections.map(({ values }) => [...values])).toEqual([[1], [2], [], [NaN], [NaN]]);
  });

  const row = { id: 'A', date: '2020-01-31', ret: 0.01 };
  const leaking = Array.from({ length: 9 }, (_, t) => ({
    id: 'A',
    date: day(2020, t + 1, 0),
    ret: t / 100,
    y: (t + 1) / 100,
  }));
  test.each([
    [[row, row], {}, 'Rows 1 and 2 are duplicates'],
    [[{ ...row, ret: '0.01' }], {}, '"ret" must be a finite number or null, but is "0.01"'],
    [[{ ...row, date: '2020-02-30' }], {}, 'In row 1, "date" must be a Date or an ISO date'],
    [[{ ...row, id: null }], {}, '"id" must be a string or a number'],
    [[row], { return: 'rets' }, 'Did you mean "ret"?'],
    [[row], { retrun: 'ret' }, 'Did you mean "return"?'],
    [[['A', '2020-01-31', 0.01]], {}, 'but got Array(1) of arrays'],
    [leaking, {}, `"y" is the next period's return`],
  ])('refuses bad rows: %#', (rows, options, message) => {
    expect(() => panelFromRows(rows, options)).toThrow(message);
  });
});

test('checkPanel names what is inconsistent', () => {
  const panel = panelFromRows(table((t) => day(2020, t + 1, 0)));
  const withSection = (change: object) => ({
    sections: panel.sections.with(9, { ...panel.sections[9], ...change }),
  });
  const cases: [object, string | RegExp][] = [
    [{ dates: undefined }, 'dates must be of type Array, but got undefined'],
    [{ dates: panel.dates.toReversed() }, 'ascending ISO strings'],
    [{ assets: panel.assets.with(1, 'A0') }, 'distinct strings, but got "A0"'],
    [{ returns: panel.returns.slice(1) }, /30 entries .* got Array\(29\)/],
    [{ returns: panel.returns.map((row) => [...row]) }, /returns\[0\] .* Float64Array.* got Array\(12\)/],
    [withSection({ values: new Float32Array(1) }), /sections\[9\].values .* got Float32Array\(1\)/],
    [withSection({ size: new Float64Array(1) }), 'sections[9].size'],
    [withSection({ members: panel.sections[9].members.toReversed() }), 'ascending positions'],
    [withSection({ members: panel.sections[9].members.map((asset) => asset + 5) }), 'among 12 assets'],
  ];
  for (const [change, message] of cases) {
    expect(() => checkPanel({ ...panel, ...change })).toThrow(InputError);
    expect(() => checkPanel({ ...panel, ...change })).toThrow(message);
  }
});

test('weights drift with their returns, and each side of a trade pays its own cost', () => {
  expect([...driftWeights([0.5, 0.5], [0.5, 0], 0.25)]).toEqual([0.6, 0.4]);
  expect([...driftWeights([2, -1], [0.5, 1])]).toEqual([3, -2]);
  const { bought, sold, cost } = tradingCost([0.5, -0.25, 0.25], { buyCost: 10, sellCost: 20 });
  expect([bought, sold]).toEqual([0.75, 0.25]);
  expect(cost).toBeCloseTo(0.00125, 15);
});
