import { closest, distance } from 'fastest-levenshtein';
import { z } from 'zod';
import { InputError } from './errors.js';
import type { Job } from './job.js';

/** Checks the settings that a schema names, fills in their defaults, and passes over any others. */
export function parseSettings<Schema extends z.ZodType>(schema: Schema, given: unknown): z.output<Schema> {
  const result = schema.safeParse(given, { reportInput: true });
  if (result.success) return result.data;
  // A table of the wrong shape has an issue for every entry, and the first says enough.
  const issues = result.error.issues.filter(({ path }, i, all) => i === 0 || path[0] !== all[i - 1].path[0]);
  const problems = issues.map(({ path, message, input }) => {
    if (path.length === 0) return message;
    const received = typeof input === 'number' ? String(input) : JSON.stringify(input);
    return `\`${String(path[0])}\`: ${message}${input === undefined ? '' : ` (got ${received})`}`;
  });
  throw new InputError(problems.join('\n'));
}

/** ` Did you mean "x"?` if one of `known` is close to `name`, and otherwise nothing. */
export function suggestName(name: string, known: readonly string[]): string {
  const folded = known.map((candidate) => candidate.toLowerCase());
  const nearest = closest(name.toLowerCase(), folded);
  if (!nearest || distance(name.toLowerCase(), nearest) > Math.max(2, name.length / 2)) return '';
  return ` Did you mean "${known[folded.indexOf(nearest)]}"?`;
}

/**
 * As `parseSettings`, for the options that a user passes to a library: an unknown one is an error.
 * `onProgress` and `signal` are always known. `others` names any more that are not settings, such as callbacks.
 */
export function parseOptions<Schema extends z.ZodObject>(
  schema: Schema,
  given: unknown,
  others: readonly string[] = [],
): z.output<Schema> {
  const known = [...Object.keys(schema.shape), ...others, 'onProgress', 'signal'];
  if (typeof given !== 'object' || given === null || Array.isArray(given)) {
    throw new InputError(`Options must be an object, but are ${JSON.stringify(given)}.`);
  }
  const unknown = Object.keys(given).find((name) => !known.includes(name));
  if (unknown === undefined) return parseSettings(schema, given);
  const remedy = suggestName(unknown, known) || ` The options are ${known.join(', ')}.`;
  throw new InputError(`There is no option ${JSON.stringify(unknown)}.${remedy}`);
}

/** Those of `settings` that a schema names, to pass on to the function whose schema it is. */
export function pickSettings<Schema extends z.ZodObject, Settings extends object>(
  schema: Schema,
  settings: Settings,
): Pick<Settings, keyof Settings & keyof Schema['shape']> {
  const named = Object.entries(settings).filter(([name]) => Object.hasOwn(schema.shape, name));
  return Object.fromEntries(named) as Settings;
}

/** What a long call takes: its schema's settings, `onProgress` and `signal`. */
export type Options<Schema extends z.ZodObject> = z.input<Schema> & Job;

/** A year, month or day, for `comparePeriod`. */
export const periodSchema = z
  .string()
  .refine((text) => /^\d{4}(-(0[1-9]|1[0-2]))?$/.test(text) || z.iso.date().safeParse(text).success, {
    error: 'expected a date such as 2015, 2015-06 or 2015-06-30',
  });

export const seedSchema = z.int().min(0).default(1).describe('Seed of the random streams');

export const periodsPerYearSchema = z
  .number()
  .positive()
  .optional()
  .describe(
    'Periods in a year, for annualising and for yearly rates (default: from the dates, such as 12, 252 or 365)',
  );

/** A cost. The CLI turns one that is typed as a percentage into basis points. */
export const basisPointsSchema = z.number().min(0).max(10_000).meta({ unit: 'basis points' });

export const panelFromRowsSettings = z.object({
  id: z.string().default('id').describe("Key of the asset's id"),
  date: z.string().default('date').describe('Key of the date'),
  return: z.string().default('ret').describe('Key of the return over the period that ends on the date'),
  size: z.string().optional().describe('Key of the market value (default: size, if the rows have it)'),
  characteristics: z.array(z.string()).optional().describe('Keys to keep (default: all others with numbers)'),
  periodsPerYear: periodsPerYearSchema,
});

export const compareSharpeSettings = z.object({
  resamples: z.int().min(99).default(1999).describe('Number of bootstrap samples'),
  blockLength: z
    .int()
    .min(1)
    .optional()
    .describe("Periods in a block. Default: the series' length to the 1/3, or more if it is autocorrelated"),
  seed: seedSchema,
});
