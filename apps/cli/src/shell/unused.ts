import { isDeepStrictEqual } from 'node:util';
import { InputError } from '@factorlab/core';
import type { z } from 'zod';
import type { Call } from './command.js';

/** Refuses any of these settings that the user has moved from its default. `when` ends "has no effect ...". */
export function refuseUnused<Settings>(
  { command, settings, typed }: Call<Settings>,
  names: readonly (keyof Settings & string)[],
  when: string,
): void {
  const defaultOf = (name: string) => (command.settings.shape[name] as z.ZodType).safeParse(undefined).data;
  const unused = names.find(
    (name) => typed.includes(name) && !isDeepStrictEqual(settings[name], defaultOf(name)),
  );
  if (unused) throw new InputError(`\`${unused}\` has no effect ${when}. Leave it out.`);
}
