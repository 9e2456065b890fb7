import {
  carryOverClosures,
  DAY,
  InputError,
  parseOptions,
  quoteNames,
  selectCharacteristics,
  type Job,
  type Panel,
} from '@factorlab/core';
import type { z } from 'zod';
import { deriveCharacteristics } from '../features/build.js';
import { FEATURES } from '../features/catalogue.js';
import type { Input } from '../formats/open.js';
import { asCompanion, ownName, place, type OpenOptions, type Source } from '../formats/source.js';
import { findColumn, nameKey } from '../parse/names.js';
import type { UnitOptions } from '../parse/units.js';
import { isPriceColumn } from '../prices/columns.js';
import { readSettings, type ReadSettings } from '../settings.js';
import { hasReturns, ROLE_NAMES } from './column-roles.js';
import { joinReturns } from './join.js';
import { refuseLeakingCharacteristics } from './leak-check.js';
import { readLong } from './long.js';
import type { PanelSource, Reading } from './reading.js';
import { riskFreeRates } from './risk-free.js';
import { selectColumns, requirePointInTime } from './select-characteristics.js';
import { findShape, openStacked, type Long } from './shape.js';

export interface ReadOptions extends z.input<typeof readSettings>, Job, Pick<UnitOptions, 'anyScale'> {
  /** If the file has no characteristics of its own, give the monthly panel that `priceFeatures` makes of it. */
  derive?: boolean | 'unless wide returns';
}

type Settings = ReadSettings & ReadOptions & OpenOptions;

/** A reading, and whether its characteristics are still to be checked for leaks. */
type Checkable = Reading & { unchecked?: boolean };

/** Whether the characteristics asked for are those made from prices, and not the file's own. */
function asksForDerived(source: Source, { characteristics }: Settings): boolean {
  const absent = characteristics?.filter((name) => findColumn(source.names, name) < 0) ?? [];
  const isDerived = (name: string) =>
    ROLE_NAMES.size.includes(name) || FEATURES.some((feature) => feature.name === name);
  return absent.length > 0 && absent.every(isDerived);
}

async function readDerived(long: Long<Settings>, wanted?: string[]): Promise<Reading> {
  const reading = await deriveCharacteristics(long);
  return wanted ? { ...reading, panel: selectCharacteristics(reading.panel, wanted) } : reading;
}

async function readSource(opened: Source, given: Settings): Promise<Checkable> {
  const { wide, long } = await findShape(opened, given);
  const { characteristics, derive } = given;
  if (
    derive &&
    (asksForDerived(opened, given) || (wide && !characteristics && (derive === true || wide.holdsPrices)))
  )
    return readDerived(long(), characteristics);
  if (wide && characteristics?.length) {
    throw new InputError(
      `${place(opened.file)} has no column of ids, so each column is read as an asset. Set \`id\`, or leave \`characteristics\` unset.`,
    );
  }
  if (wide && !wide.holdsPrices) return wide.reading();

  const rows = long();
  const { source, roles, settings } = rows;
  if (!hasReturns(roles)) {
    throw new InputError(
      `${place(source.file)} has no returns or prices. If they are in another file, join it with \`returns\`. ` +
        `If not, set \`return\`, \`nextReturn\` or \`price\` to one of ${quoteNames(source.names, 12)}.`,
    );
  }
  if (settings.size) requirePointInTime(source, roles, settings.size, 'size');
  const choice = await selectColumns(source, roles, characteristics);
  const isMarketData = (j: number) =>
    (isPriceColumn(source.names[j]) && nameKey(source.names[j]) !== 'vol') ||
    ROLE_NAMES.size.includes(nameKey(source.names[j]));
  if (derive && !characteristics && roles.nextReturn < 0 && choice.columns.every(isMarketData))
    return readDerived(rows);
  return { ...(await readLong(source, roles, choice, settings)), unchecked: !choice.named };
}

/** The signals of `source`, with the returns of the file that `returns` names. */
async function readJoined(source: Source, file: string, settings: Settings): Promise<Checkable> {
  const other = await openStacked(file, { ...asCompanion(settings), date: settings.date });
  // The two files may name a column differently, so a name applies to whichever has it.
  const namesIn = (own: Source, rival?: Source) =>
    Object.fromEntries(
      (['id', 'date', 'size'] as const).map((role) => [
        role,
        rival && !ownName(rival, settings[role]) ? settings[role] : ownName(own, settings[role]),
      ]),
    );
  const unpriced = { return: undefined, nextReturn: undefined, price: undefined, units: undefined };
  const { roles, settings: own } = (
    await findShape(source, { ...settings, ...unpriced, ...namesIn(source, other) })
  ).long();
  const choice = await selectColumns(source, { ...roles, price: -1 }, settings.characteristics);
  const signals = await readLong(source, { ...roles, return: -1, nextReturn: -1, price: -1 }, choice, own);

  const country = findColumn(other.names, 'excntry') < 0 ? 'USA' : settings.country;
  const theirs = { ...settings, ...namesIn(other), country, returns: undefined, lagged: false };
  let earned: Reading = await readSource(other, { ...theirs, characteristics: [], derive: false });
  if (signals.periods.months === 1 && earned.periods.months === 0)
    earned = await deriveCharacteristics((await findShape(other, theirs)).long(), []);
  if (Math.abs(Math.log(signals.periods.perYear / earned.periods.perYear)) > Math.log(1.5)) {
    throw new InputError(
      `${place(source.file)} has ${signals.periods.perYear} periods a year, and ${place(file)} has ${earned.periods.perYear}. ` +
        'Give signals for each period of the returns.',
    );
  }
  return {
    ...joinReturns(signals, earned, { signals: source.file, returns: file }),
    unchecked: !choice.named,
  };
}

async function subtractRiskFree(
  file: string,
  { panel, periods, excess }: Reading,
  riskFree: string,
  settings: Settings,
) {
  if (excess) throw new InputError(`${place(file)} already holds excess returns. Leave \`riskFree\` unset.`);
  const rateOn = await riskFreeRates(riskFree, periods, settings);
  panel.returns.forEach((returns, t) => {
    if (returns.every(Number.isNaN)) return;
    const rate = rateOn(Date.parse(panel.dates[t]) / DAY);
    for (let asset = 0; asset < returns.length; asset++) returns[asset] -= rate;
  });
}

/** Reads a panel of returns or prices, long or wide, from a file or an Arrow table. */
export async function readPanel(
  input: Input,
  options: ReadOptions = {},
): Promise<Panel & { source: PanelSource }> {
  const settings = { ...options, ...parseOptions(readSettings, options, ['derive', 'anyScale']) };
  const { riskFree, periodsPerYear } = settings;
  if (settings.riskFreeUnits && riskFree === undefined)
    throw new InputError('`riskFreeUnits` has no effect without `riskFree`. Give both, or neither.');
  const source = await openStacked(input, settings);
  const { file, format } = source;
  const reading = await (settings.returns === undefined
    ? readSource(source, settings)
    : readJoined(source, settings.returns, settings));
  if (reading.panel.returns.every((returns) => returns.every(Number.isNaN))) {
    throw new InputError(
      reading.how.prices
        ? `${place(file)} has no asset with prices on two dates in a row, so it has no returns.`
        : `${place(file)} has only missing values where its returns should be. Check the file, or set \`return\`.`,
    );
  }
  if (reading.unchecked) refuseLeakingCharacteristics(file, reading.panel);
  if (riskFree !== undefined) await subtractRiskFree(file, reading, riskFree, settings);

  const panel = reading.lead ? reading.panel : carryOverClosures(reading.panel);
  const returns = reading.excess || riskFree !== undefined ? 'excess' : 'total';
  return {
    ...panel,
    ...(periodsPerYear && { periodsPerYear }),
    source: { file, format, ...reading.how, returns, riskFree },
  };
}
