// Amit Goyal's tables of predictors. Those from 2022 on name some columns anew.
import { findColumn } from '../parse/names.js';

const NEWER_NAMES: Record<string, string> = {
  Index: 'price',
  CRSP_SPvw: 'ret',
  CRSP_SPvwx: 'retx',
  ik: 'i/k',
};

/** The name in this file of a column of the older tables. */
export function goyalName(names: readonly string[], name: string): string {
  return findColumn(names, name) < 0 ? (NEWER_NAMES[name] ?? name) : name;
}

export function isGoyal(names: readonly string[]): boolean {
  return ['Index', 'D12', 'E12', 'CRSP_SPvw', 'Rfree'].every(
    (name) => findColumn(names, goyalName(names, name)) >= 0,
  );
}
