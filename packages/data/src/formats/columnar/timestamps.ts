// Times in Arrow and Parquet are numbers, and these format them as the user saw them.
import { DAY, isoDate, monthEnd } from '@factorlab/core';
import type { Field } from 'apache-arrow';

type Formatter = (value: number) => string;

/** Milliseconds since 1970, as the date and time in `zone`. */
export function timeFormatter(zone?: string | null): Formatter {
  const clock = (time: number) =>
    new Date(time)
      .toJSON()
      ?.replace('T', ' ')
      .replace(/(\.000)?Z/, '') ?? String(time);
  if (!zone) return clock;
  let format: Intl.DateTimeFormat | undefined;
  const offsetAt = (time: number) =>
    (format ??= new Intl.DateTimeFormat('en', { timeZone: zone, timeZoneName: 'longOffset' })).format(time);
  return (time) => {
    const [, sign = '+', hours = '00', minutes = '00', seconds = '0'] =
      /([-+])(\d\d):(\d\d)(?::(\d\d))?$/.exec(/^[-+]/.test(zone) ? zone : offsetAt(time)) ?? [];
    const offset = Number(`${sign}1000`) * (3600 * +hours + 60 * +minutes + +seconds);
    return `${clock(time + offset)}${sign}${hours}:${minutes}`;
  };
}

/**
 * Whether instants that stand for days might have other dates where they were saved than in UTC. Days have one time of
 * day, or a few as the clocks change. A whole hour before 10:00 UTC is midnight in the Americas, or a close in Asia.
 */
export function needsZone(times: Float64Array): boolean {
  const hours = new Set(times.map((time) => (time - DAY * Math.floor(time / DAY)) / 3_600_000));
  hours.delete(NaN);
  return hours.size <= 3 && [...hours].some((hour) => hour >= 10 || !Number.isInteger(hour));
}

export const formatDate: Formatter = (time) => timeFormatter()(time).slice(0, 10);

/** If the field holds pandas periods, which are counted from 1970, a function that gives the last day of one. */
export function periodFormatter({ metadata }: Field): Formatter | undefined {
  if (metadata.get('ARROW:extension:name') !== 'pandas.period') return undefined;
  const { freq } = JSON.parse(metadata.get('ARROW:extension:metadata')!) as { freq: string };
  const [unit, anchor] = freq.split('-');
  const months = { M: 1, Q: 3, Y: 12, A: 12 }[unit];
  if (months) {
    const early = 11 - 'JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC'.indexOf(anchor ?? 'DEC') / 3;
    return (count) => isoDate(monthEnd(12 * 1970 + months * (count + 1) - 1 - early));
  }
  if (unit === 'W') return (count) => isoDate(7 * count - 4 + 'SUNMONTUEWEDTHUFRISAT'.indexOf(anchor) / 3);
  return unit === 'D' ? isoDate : (count) => `period ${count} of frequency ${freq}`;
}
