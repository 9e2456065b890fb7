/**
 * Wrong input or settings, as opposed to a fault in factorlab. The message gives the cause and the remedy.
 * It names a setting in backticks, like `testMonths`, which the CLI shows as that setting's flag.
 */
export class InputError extends Error {
  override name = 'InputError';
}

/** Quotes the first few of a user's names for a message: `"A", "B" and 3 more`. */
export function quoteNames(names: readonly string[], most = 5): string {
  const shown = names
    .slice(0, most)
    .map((name) => JSON.stringify(name))
    .join(', ');
  return names.length > most ? `${shown} and ${names.length - most} more` : shown;
}
