import { carryOverClosures, InputError, parseSettings, quoteNames, type Panel } from '@factorlab/core';
import { z } from 'zod';

const table = z.object({
  /** ISO dates, ascending. */
  dates: z.array(z.iso.date()).readonly(),
  ids: z.array(z.string()).readonly(),
  /** A row for each date and a column for each asset, earned over the period that ends then. NaN or null is a gap. */
  returns: z.array(z.array(z.union([z.number(), z.nan(), z.null()])).readonly()).readonly(),
});

/** A panel without characteristics. An asset can be bought on any date on which it has a return, and held over a holiday. */
export function panelOfReturns(given: z.input<typeof table>): Panel {
  const { dates, ids, returns: rows } = parseSettings(table, given);
  const early = dates.findIndex((date, t) => t > 0 && date <= dates[t - 1]);
  if (early >= 0) throw new InputError(`Dates must ascend, but ${dates[early]} follows ${dates[early - 1]}.`);
  if (rows.length !== dates.length || rows.some((row) => row.length !== ids.length)) {
    throw new InputError(
      `\`returns\` must have ${dates.length} rows of ${ids.length}: one for each date and asset.`,
    );
  }
  const order = [...ids.keys()].sort((a, b) => (ids[a] < ids[b] ? -1 : 1));
  const assets = order.map((i) => ids[i]);
  const repeated = assets.filter((id, i) => id === assets[i - 1]);
  if (repeated.length > 0) throw new InputError(`\`ids\` lists ${quoteNames(repeated)} more than once.`);

  const returns = rows.map((row) => Float64Array.from(order, (i) => row[i] ?? NaN));
  const sections = returns.map((row) => ({
    members: Int32Array.from(row.keys()).filter((asset) => !Number.isNaN(row[asset])),
    values: new Float32Array(0),
  }));
  return carryOverClosures({ dates, assets, characteristics: [], sections, returns });
}
