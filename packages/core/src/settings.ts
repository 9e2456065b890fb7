import { z } from 'zod';
import { InputError } from './errors.js';

/** Checks settings against their schema and fills in the defaults. */
export function parseSettings<Schema extends z.ZodType>(schema: Schema, given: unknown): z.output<Schema> {
  const result = schema.safeParse(given, { reportInput: true });
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message, input }) => {
    if (path.length === 0) return message;
    const received = typeof input === 'number' ? String(input) : JSON.stringify(input);
    return `\`${String(path[0])}\`: ${message}${input === undefined ? '' : ` (got ${received})`}`;
  });
  throw new InputError(problems.join('\n'));
}

/** A year, month or day, for `comparePeriod`. */
export const period = z
  .string()
  .refine((text) => /^\d{4}(-(0[1-9]|1[0-2]))?$/.test(text) || z.iso.date().safeParse(text).success, {
    error: 'expected a date such as 2015, 2015-06 or 2015-06-30',
  });

export const seed = z.int().min(0).default(1).describe('Seed of the random streams');

export const periodsPerYear = z
  .number()
  .positive()
  .optional()
  .describe(
    'Periods in a year, for annualising and for yearly rates (default: from the dates, such as 12, 252 or 365)',
  );

/** A cost. The CLI turns one that is typed as a percentage into basis points. */
export const basisPoints = z.number().min(0).max(10_000).meta({ unit: 'basis points' });
