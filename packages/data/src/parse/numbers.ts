export type DecimalMark = 'point' | 'comma';

/** Missing values as pandas, R, SAS, Stata, spreadsheets and CRSP (its codes `B` and `C`) write them. */
const MISSING =
  /^(|nan?|n\/a|n\.a\.|<na>|nat|null|none|\\n|#n\/a|#div\/0!|#num!|#value!|\.[a-z]?|[-–—]+|b|c)$/i;

const grammar = (mark: string, group: string) =>
  new RegExp(
    `^[-+]?(?=${mark}?\\d)(\\d*|[1-9]\\d{0,2}([${group}\\s'’]\\d{3})+)(${mark}\\d*)?(e[-+]?\\d+)?$`,
    'i',
  );

const NUMBER = { point: grammar('\\.', ','), comma: grammar(',', '.') };

export function isMissing(text: string): boolean {
  return MISSING.test(text);
}

/** Whether a cell is a number that is not whole, and so neither a name nor an id. */
export function isFraction(text: string): boolean {
  return /^-?\d*[.,]\d*[1-9]\d*(e-?\d+)?$/i.test(text);
}

/** A number as people write it, NaN if it is missing, or undefined for anything else. */
export function parseNumber(text: string, decimal: DecimalMark): number | undefined {
  if (decimal === 'point' && /^-?\d+(\.\d+)?(e[-+]?\d+)?$/.test(text)) return Number(text);
  if (isMissing(text)) return NaN;
  if (/^(true|false)$/i.test(text)) return Number(text.length === 4);
  if (/^[-+]?inf(inity)?$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  // Investing.com writes volumes so. A bare 3M may be a company or a maturity.
  const [, amount, suffix] = /^(\d[\d.,]*[.,]\d+)([KMB])$/.exec(text) ?? [];
  if (suffix) {
    const value = parseNumber(amount, decimal);
    return value && Number(`${value}e${3 + 3 * 'KMB'.indexOf(suffix)}`);
  }
  const bare = text
    .normalize('NFKC')
    .replace(/^\((.*)\)$/, '-$1')
    .replace('−', '-')
    .replace(/\s*[$€£¥]\s*|\s*%$/g, '');
  if (!NUMBER[decimal].test(bare)) return undefined;
  const digits =
    decimal === 'point' ? bare.replace(/[,\s'’]/g, '') : bare.replace(/[.\s'’]/g, '').replace(',', '.');
  if (!text.includes('%')) return Number(digits);
  // Moving the exponent is exact, where dividing by 100 is not.
  const [mantissa, exponent = '0'] = digits.split(/e/i);
  return Number(`${mantissa}e${Number(exponent) - 2}`);
}

/** Whether most of a column's cells are words, and none is plainly a measurement. */
export function mostlyText(cells: string[]): boolean {
  // A number with the other decimal mark is a fault to report, not a word.
  const isWord = (cell: string) => (parseNumber(cell, 'point') ?? parseNumber(cell, 'comma')) === undefined;
  return !cells.some(isFraction) && cells.filter(isWord).length > cells.length / 2;
}

const POWERS = Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

/**
 * The fast way to read `-12.34`, or NaN for any other spelling. Up to 15 digits are correctly rounded, since one
 * exact integer is divided by another. More are good for single precision, and are read only if `maxDigits` allows.
 */
export function parsePlain(text: string, mark: number, maxDigits: number): number {
  const end = text.length;
  if (end === 0) return NaN;
  // 1 after a minus sign, and otherwise 0. A comparison would be mispredicted on half of all returns.
  const first = ((text.charCodeAt(0) ^ 45) - 1) >>> 31;
  let mantissa = 0;
  let markAt = -1;
  for (let at = first; at < end; at++) {
    const code = text.charCodeAt(at);
    if ((code - 48) >>> 0 <= 9) mantissa = mantissa * 10 + (code - 48);
    else if (code === mark && markAt < 0) markAt = at;
    else return NaN;
  }
  const digits = end - first - (markAt < 0 ? 0 : 1);
  if (digits <= 0 || digits > maxDigits) return NaN;
  return ((1 - 2 * first) * mantissa) / POWERS[markAt < 0 ? 0 : end - markAt - 1];
}
