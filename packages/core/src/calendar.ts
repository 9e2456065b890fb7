import { InputError } from './errors.js';
import { quantile } from './statistics.js';

export interface Frequency {
  name: 'daily' | 'weekly' | 'monthly' | 'quarterly' | 'annual' | 'irregular';
  periodsPerYear: number;
}

export const DAY = 86_400_000;

/** Each usual frequency, and the range of its median gap in days. */
const USUAL = [
  { name: 'daily', periodsPerYear: 252, gap: [1, 3] },
  { name: 'weekly', periodsPerYear: 52, gap: [6, 8] },
  { name: 'monthly', periodsPerYear: 12, gap: [27, 35] },
  { name: 'quarterly', periodsPerYear: 4, gap: [85, 96] },
  { name: 'annual', periodsPerYear: 1, gap: [360, 371] },
] as const;

/** The frequency of ascending ISO dates, from the median gap between them. */
export function inferFrequency(dates: readonly string[]): Frequency {
  if (dates.length < 2) {
    throw new InputError(`It takes two dates to tell a frequency, but the data have ${dates.length}.`);
  }
  const gaps = dates.slice(1).map((date, t) => (Date.parse(date) - Date.parse(dates[t])) / DAY);
  const days = quantile(gaps, 0.5);
  const usual = USUAL.find(({ gap }) => days >= gap[0] && days <= gap[1]);
  return { name: usual?.name ?? 'irregular', periodsPerYear: usual?.periodsPerYear ?? 365.25 / days };
}

/** Orders an ISO date against a year, month or day: 0 if it falls within `period`, negative if before it. */
export function comparePeriod(date: string, period: string): number {
  const start = date.slice(0, period.length);
  return start === period ? 0 : start < period ? -1 : 1;
}
