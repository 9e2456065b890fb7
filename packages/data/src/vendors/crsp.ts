// CRSP's stock files, in the legacy format and in CIZ, which replaced it in 2025.
import { lookUp, type Columns, type ColumnRequest } from '../formats/columns.js';
import { checkNumbers, type Source } from '../formats/source.js';
import { findColumn, nameKey, words } from '../parse/names.js';
import { isMissing } from '../parse/numbers.js';

/** Columns that CRSP fills in later, once a stock has been renamed, has split or has gone. */
export const CRSP_DATED_LATER = words(
  'dlret dlretx dlstcd dlprc dlamt dlpdt dlstdt nextdt nwperm nwcomp acperm accomp nameendt nameenddt shrenddt ' +
    'secinfoenddt securityenddt delret delistingdt deldtprc deldivamt delamtdt delnextdt delnextprc delpermno delpermco',
);

const LEGACY = words(
  'prc altprc openprc bid ask bidlo askhi spread vol numtrd shrout shrflg vwretd vwretx ewretd ewretx sprtrn distcd ' +
    'divamt facpr facshr trtscd nmsind mmcnt nsdinx issuno hexcd hsicmg hsicig nasdcompno nasdissuno',
);
const CIZ = /^(mth|dly|secinfo|security)[a-z]+$|^dis(seqnbr|divamt|facpr|facshr|permno|permco)$|dt$/;

/** JKP's files borrow some of these names, and are told by `eom`. */
export function isCrsp({ names }: Source): boolean {
  const own = words('prc shrout cfacpr dlret mthret dlyret mthprc dlyprc');
  return findColumn(names, ...own) >= 0 && findColumn(names, 'eom') < 0;
}

/** Whether CRSP supplies a column, as opposed to the user, who may have joined signals to its file. */
export const isCrspColumn = (key: string) => LEGACY.includes(key) || CIZ.test(key);

/** What CRSP writes where it has no delisting return: letters by way of SAS, and otherwise -55, -66, -88 or -99. */
const MISSING_LETTER = /^\.?[astp]$/i;
const MISSING_CODES = [-55, -66, -88, -99];

export interface Delistings extends ColumnRequest {
  /** Puts delisting returns into `returns`, and gives the rows on which an asset is gone. */
  apply(columns: Columns, returns: Float64Array, scale: number): number[];
}

/** `returnName` is that of the column of returns, if there is one. */
export function findDelistings(source: Source, returnName?: string): Delistings {
  const [column, code, flag] = [words('dlret delret'), ['dlstcd'], words('mthdelflg dlydelflg')].map(
    (names) => findColumn(source.names, ...names),
  );
  // CIZ returns hold the delisting return already, and so may any that a user has worked out.
  const leavesOut = returnName === undefined || /^(retx?|returns?)$/.test(nameKey(returnName));
  return {
    texts: [column, flag].filter((j) => j >= 0),
    numbers: [column, code].filter((j) => j >= 0),
    apply(columns, returns, scale) {
      if (column < 0 && code < 0 && flag < 0) return [];
      const isWrong = (text: string) =>
        /\p{L}/u.test(text) && !/\d/.test(text) && !isMissing(text) && !MISSING_LETTER.test(text);
      if (columns.texts.get(column)?.values.some(isWrong)) checkNumbers(source, columns, column);
      const [values, codes, flags] = [
        columns.numbers.get(column),
        columns.numbers.get(code),
        columns.texts.get(flag),
      ];
      const flagged =
        flags &&
        lookUp(
          flags.codes,
          flags.values.map((text) => Number(/^[^N]$/i.test(text))),
        );
      const gone: number[] = [];
      for (let row = 0; row < columns.rows; row++) {
        const given = (values?.[row] ?? NaN) / scale;
        const last = given >= -1 && !MISSING_CODES.includes(values![row]) ? given : NaN;
        if (Number.isNaN(returns[row])) returns[row] = last;
        else if (last === -1 || (leavesOut && !Number.isNaN(last)))
          returns[row] = (1 + returns[row]) * (1 + last) - 1;
        // A script may have filled the column's missing values with zeros.
        const isFinal = last === 0 ? (codes?.[row] ?? 0) >= 200 : !Number.isNaN(last);
        // Codes from 200 on are mergers, exchanges, liquidations and drops.
        const isUnknown = (codes?.[row] ?? 0) >= 200 && Number.isNaN(returns[row]);
        if (isFinal || flagged?.[row] || isUnknown) gone.push(row);
      }
      return gone;
    },
  };
}
