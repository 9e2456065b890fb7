/**
 * Wrong input or settings, as opposed to a fault in factorlab. The message gives the cause and the remedy.
 * It names a setting in backticks, like `testMonths`, which the CLI shows as that setting's flag.
 */
export class InputError extends Error {
  override name = 'InputError';
}

/** Quotes the first few of a user's names for a message: `"A", "B" and 3 more`. */
export function quoteNames(names: readonly string[], maxShown = 5): string {
  const shown = names
    .slice(0, maxShown)
    .map((name) => JSON.stringify(name))
    .join(', ');
  return names.length > maxShown ? `${shown} and ${names.length - maxShown} more` : shown;
}

/** What a value is, for a message: `Float64Array(3)`, `Array(2) of arrays`, `"text"` or `undefined`. */
export function describeValue(value: unknown): string {
  if (typeof value === 'function') return 'a function';
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value !== 'object' || value === null) return String(value);
  const type = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (!('length' in value)) return type;
  const isNested = Array.isArray(value) && (Array.isArray(value[0]) || ArrayBuffer.isView(value[0]));
  return `${type}(${String(value.length)})${isNested ? ' of arrays' : ''}`;
}

/** Refuses what is not a flat matrix with `length` entries along one side. */
export function checkMatrix(matrix: ArrayLike<number>, name: string, length: number): void {
  checkFlat(matrix, name);
  if (matrix.length % length > 0)
    throw new InputError(`${name} must have a multiple of ${length} numbers, but got ${matrix.length}.`);
}

/** Refuses what is not a flat array, of `length` entries if that is given. It reads only the first. */
export function checkFlat(values: ArrayLike<unknown> | undefined, name: string, length?: number): void {
  const isFlat =
    typeof values === 'object' && values?.length >= 0 && !(values[0] && typeof values[0] === 'object');
  if (isFlat && (length === undefined || values.length === length)) return;
  throw new InputError(
    `${name} must be one flat array of ${length === undefined ? '' : `${length} `}numbers, but got ${describeValue(values)}.`,
  );
}
