/** Text that a spreadsheet would run as a formula, with any apostrophes that already guard it. */
const FORMULA = /^'*[=+\-@\t\r]/;

/**
 * One cell of a CSV file. Numbers keep full precision and missing values are empty. Text that looks like a formula gets a
 * leading apostrophe, which spreadsheets respect and which this package's readers take off again.
 */
export function csvCell(value: string | number | boolean | null | undefined): string {
  if (typeof value !== 'string') return value == null || Number.isNaN(value) ? '' : String(value);
  const text = FORMULA.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? quoteCell(text) : text;
}

export const quoteCell = (text: string) => `"${text.replaceAll('"', '""')}"`;

/** The text that `csvCell` was given. */
export function unguard(text: string): string {
  return text.startsWith("'") && FORMULA.test(text) ? text.slice(1) : text;
}
