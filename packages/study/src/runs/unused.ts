// Settings that can have no effect on a run. They are refused if given, and are no part of its identity.
import { isDeepStrictEqual } from 'node:util';
import { InputError } from '@factorlab/core';
import type { z } from 'zod';

/** From a setting's name to the end of the sentence "It has no effect ...". */
export type Unused = Record<string, string>;

export function unusedIf(condition: boolean, names: readonly string[], when: string): Unused {
  return condition ? Object.fromEntries(names.map((name) => [name, when])) : {};
}

export const defaultOf = (schema: z.ZodObject, name: string): unknown =>
  (schema.shape[name] as z.ZodType | undefined)?.safeParse(undefined).data;

/** Refuses any unused setting that `given` moves from its default. */
export function refuseUnused(schema: z.ZodObject, given: object, unused: Unused): void {
  for (const [name, value] of Object.entries(given)) {
    if (value === undefined || !Object.hasOwn(unused, name)) continue;
    if (!isDeepStrictEqual(value, defaultOf(schema, name)))
      throw new InputError(`\`${name}\` has no effect ${unused[name]}. Leave it out.`);
  }
}

export function omit<Whole extends object, Name extends string>(whole: Whole, names: readonly Name[]) {
  const kept = Object.entries(whole).filter(([name]) => !names.includes(name as Name));
  return Object.fromEntries(kept) as Omit<Whole, Name>;
}

/** The settings less those that are unused. A library that is given them fills in defaults that have no effect. */
export const usedSettings = <Settings extends object>(settings: Settings, unused: Unused) =>
  omit(settings, Object.keys(unused)) as Partial<Settings>;
