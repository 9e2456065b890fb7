import { InputError } from '../errors.js';
import { quantile } from '../stats/descriptive.js';

export interface Frequency {
  name: 'daily' | 'weekly' | 'monthly' | 'quarterly' | 'annual' | 'irregular';
  periodsPerYear: number;
}

export const DAY = 86_400_000;

/** No market holiday lasts this many days. The longest, at the lunar new year in Taiwan, leave 13 between two closes. */
export const MAX_CLOSURE_DAYS = 14;

/** Each regular frequency, and the range of its median spacing in days. */
const FREQUENCIES = [
  { name: 'daily', periodsPerYear: 252, spacing: [0.9, 3] },
  { name: 'weekly', periodsPerYear: 52, spacing: [6, 8] },
  { name: 'monthly', periodsPerYear: 12, spacing: [27, 35] },
  { name: 'quarterly', periodsPerYear: 4, spacing: [85, 96] },
  { name: 'annual', periodsPerYear: 1, spacing: [360, 371] },
] as const;

/**
 * 252 for a five-day week, 365 for a seven-day one, and in proportion for anything between, such as a file with both
 * Sunday and Friday trading. `days` are distinct, ascending counts of days since 1970.
 */
export function tradingDaysPerYear(days: readonly number[]): number {
  const [open, spanned] = [new Float64Array(7), new Float64Array(7)];
  const weekday = (day: number) => ((day % 7) + 7) % 7;
  days.forEach((day, t) => {
    open[weekday(day)]++;
    const first = day - days[t - 1] <= MAX_CLOSURE_DAYS ? days[t - 1] + 1 : day;
    for (let within = first; within <= day; within++) spanned[weekday(within)]++;
  });
  const [rarest, next] = open.map((count, k) => count / spanned[k] || 0).sort();
  const weekend = (rarest + next) / 2;
  return weekend < 0.1 ? 252 : weekend > 0.9 ? 365 : Math.round(252 + weekend * (365 - 252));
}

/** Bars in a whole trading day, times trading days in a year. An exchange's night holds no bars. */
function barsPerYear(times: number[], spacing: number): number {
  const counts = new Map<number, number>();
  for (const time of times) counts.set(Math.floor(time), (counts.get(Math.floor(time)) ?? 0) + 1);
  const closes = times.some((time, t) => time - times[t - 1] > Math.max(1 / 4, 2 * spacing));
  if (!closes) return 365.25 / spacing;
  // The first and last days may be cut short.
  const whole = counts.size > 2 ? [...counts.values()].slice(1, -1) : [Math.max(...counts.values())];
  return (whole.reduce((a, b) => a + b) / whole.length) * tradingDaysPerYear([...counts.keys()]);
}

/** The frequency of ascending ISO dates or times, from the median spacing between them. */
export function inferFrequency(dates: readonly string[]): Frequency {
  if (dates.length < 2) {
    throw new InputError(`It takes two dates to tell a frequency, but the data have ${dates.length}.`);
  }
  const times = dates.map((date) => Date.parse(date));
  const spacings = times.slice(1).map((time, t) => (time - times[t]) / DAY);
  const median = quantile(spacings, 0.5);
  const days = times.map((time) => time / DAY);
  const regular = FREQUENCIES.find(({ spacing }) => median >= spacing[0] && median <= spacing[1]);
  if (regular?.name === 'daily')
    return { name: 'daily', periodsPerYear: tradingDaysPerYear([...new Set(days.map(Math.floor))]) };
  if (regular) return { name: regular.name, periodsPerYear: regular.periodsPerYear };
  return { name: 'irregular', periodsPerYear: median < 1 ? barsPerYear(days, median) : 365.25 / median };
}

/** The frequency of a panel or a table: that of its dates, unless it says how many periods make a year. */
export function frequencyOf(data: { dates: readonly string[]; periodsPerYear?: number }): Frequency {
  const { name, periodsPerYear } = inferFrequency(data.dates);
  return { name, periodsPerYear: data.periodsPerYear ?? periodsPerYear };
}

/** The date one period before the first of these. */
export function precedingDate(dates: readonly string[]): string {
  const { name, periodsPerYear } = dates.length > 1 ? inferFrequency(dates) : FREQUENCIES[2];
  const date = new Date(dates[0]);
  if (name === 'irregular' || periodsPerYear > 12) {
    const afterWeekend = periodsPerYear === 252 && date.getUTCDay() === 1;
    date.setUTCDate(
      date.getUTCDate() - (afterWeekend ? 3 : Math.max(1, Math.round(365.25 / periodsPerYear))),
    );
  } else {
    const month = date.getUTCMonth() - 12 / periodsPerYear;
    if (date.getUTCDate() > 24) date.setUTCMonth(month + 1, 0);
    else date.setUTCMonth(month);
  }
  return date.toISOString().slice(0, 10);
}

/** Orders an ISO date against a year, month or day: 0 if it falls within `period`, negative if before it. */
export function comparePeriod(date: string, period: string): number {
  const start = date.slice(0, period.length);
  return start === period ? 0 : start < period ? -1 : 1;
}
