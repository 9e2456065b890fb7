import { tableFromArrays } from 'apache-arrow';
import { expect, test } from 'vitest';
import { readTable } from '../src/index.js';

const timesOf = async (date, options = {}) => [
  ...(await readTable(tableFromArrays({ date }), options)).times('date'),
];

test.each([
  '2020-02-29T12:00:00Z',
  '2020-02-29 13:00+01:00',
  '2020-02-29 06:30:00.000-0530',
  '2/29/2020 12:00 PM',
  '29.02.2020 12:00',
  '1582977600',
  '1582977600000',
  '1582977600000000000',
])('%s is noon on the leap day', async (text) => {
  expect(await timesOf([text])).toEqual([Date.UTC(2020, 1, 29, 12)]);
});

test.each(['202002', '2020-02', '20200229', '2/29/2020 12:00:00 AM', '2020-02-29 00:00:00+09:00'])(
  '%s is the leap day',
  async (text) => expect(await timesOf([text])).toEqual([Date.UTC(2020, 1, 29)]),
);

test('fractions of a second are kept', async () => {
  expect(await timesOf(['1582977600123', '1582977600.5', '2020-02-29 12:00:00,25'])).toEqual(
    [123, 500, 250].map((ms) => Date.UTC(2020, 1, 29, 12) + ms),
  );
});

test('what is not a date, or could be two, is refused', async () => {
  for (const text of ['2021-02-29', '202013', '12'])
    await expect(timesOf([text])).rejects.toThrow(/is not a date/);
  await expect(timesOf(['01/02/2020'])).rejects.toThrow(/`dateOrder`/);
  expect(await timesOf(['01/02/2020'], { dateOrder: 'dmy' })).toEqual([Date.UTC(2020, 1, 1)]);
});
