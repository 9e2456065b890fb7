import { createHash } from 'node:crypto';
import type { Panel } from '@factorlab/core';

/** A replacer for `JSON.stringify` that puts each object's keys in order. */
export const sortKeys = (_: string, value: unknown) =>
  value?.constructor === Object
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

/** The SHA-256 of typed arrays and JSON values. The order of an object's keys does not matter. */
export function hashOf(...parts: unknown[]): string {
  const hash = createHash('sha256');
  for (const part of parts) {
    hash.update(ArrayBuffer.isView(part) ? (part as Uint8Array) : JSON.stringify(part ?? null, sortKeys));
  }
  return hash.digest('hex');
}

/** It depends on a panel's content, not on how its file was saved. */
export function hashPanel({
  dates,
  assets,
  characteristics,
  sections,
  returns,
  periodsPerYear,
}: Panel): string {
  const byDate = sections.map(({ members, values, size }, t) => hashOf(members, values, size, returns[t]));
  return hashOf(dates, assets, characteristics, byDate, ...(periodsPerYear ? [periodsPerYear] : []));
}

/** The hash of a run's data with those of its further panels, if it has any. */
export function hashWithReferences(dataHash: string, references: (Panel | undefined)[]): string {
  const hashes = references.map((panel) => panel && hashPanel(panel));
  return hashes.some(Boolean) ? hashOf(dataHash, hashes) : dataHash;
}

/** The arrays and names within some data. A long feed would not fit in one string of JSON. */
function columnsOf(data: unknown): unknown[] {
  const isColumn = ArrayBuffer.isView(data) || (Array.isArray(data) && typeof data[0] !== 'object');
  return isColumn || typeof data !== 'object' ? [data] : Object.values(data ?? {}).flatMap(columnsOf);
}

export const hashColumns = (data: unknown) => hashOf(...columnsOf(data));
