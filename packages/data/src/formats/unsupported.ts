// Formats that are not read, each with the way to convert it.
import { InputError } from '@factorlab/core';
import { place } from './source.js';

/** By their first bytes, in hexadecimal. */
const REFUSED: [RegExp, string][] = [
  [/^d0cf11e0/, 'an .xls workbook, or one with a password. Save it as .xlsx, without one'],
  [/^46454131/, 'in the first version of Feather. Save it in the second, or as Parquet'],
  [
    /^(3c73746174615f64|(6[6-9c-f]|7[0-3])0[12]0100)/,
    'a Stata file. Convert it in Stata with "export delimited", or with pandas.read_stata(file).to_parquet(out)',
  ],
  [
    /^(0{24}c2ea8160|484541444552205245434f52442a)/,
    'a SAS file. Convert it in SAS with PROC EXPORT, or with pandas.read_sas(file).to_parquet(out)',
  ],
  [/^24464c3[23]/, 'an SPSS file. Convert it with pandas.read_spss(file).to_parquet(out)'],
  [
    /^(4d41544c414220352e|4d41544c414220372e|89484446)/,
    'a MATLAB or HDF5 file. Save the table as CSV or Parquet',
  ],
  [/^(580a00000|5244583[23]0a)/, 'an R data file. Save the table in R with write.csv'],
  [/^800[2-5]/, 'a Python pickle. Convert it with pandas.read_pickle(file).to_parquet(out)'],
  [/^(28b52ffd|fd377a58|425a683.3141)/, 'compressed, but not with gzip. Unpack it first'],
];

/** The number of assets, a mean and a standard deviation for each, then lines of `i j correlation`. */
const OR_LIBRARY = /^\s*\d+\s*\n( *-?\d*\.\d+ +\d*\.\d+\s*\n){2}/;

/** Throws if a file that starts with these bytes is in one of the formats. */
export function refuseUnsupported(file: string, start: Buffer): void {
  const format = OR_LIBRARY.test(start.toString('latin1', 0, 200))
    ? 'an OR-Library problem. Write its means as a CSV file of id,mean, and each correlation times its two standard deviations as a covariance matrix'
    : REFUSED.find(([magic]) => magic.test(start.toString('hex', 0, 16)))?.[1];
  if (format) throw new InputError(`${place(file)} is ${format}.`);
}
