// Arrow tables with the columns of the CLI's files. This is `@factorlab/core/arrow`, so that nothing else loads Arrow.
import { DateDay, makeVector, Table, Utf8, vectorFromArray, type DataType, type Vector } from 'apache-arrow';
import { fromScenarios, matchIds, type Distribution } from './distribution.js';
import { checkFlat, InputError, quoteNames } from './errors.js';
import { checkPanel } from './panel/check.js';
import type { Panel } from './panel/panel.js';

type Column = [name: string, values: Vector];

const texts = (values: readonly string[]) => vectorFromArray(values, new Utf8());
const days = (dates: readonly string[]) =>
  vectorFromArray(
    dates.map((date) => new Date(date)),
    new DateDay(),
  );
const doubles = (values: ArrayLike<number>) => makeVector(Float64Array.from(values));

function tableOf(columns: Column[]): Table {
  const names = columns.map(([name]) => name);
  const repeated = names.filter((name, j) => names.indexOf(name) < j);
  if (repeated.length > 0)
    throw new InputError(`A table cannot have two columns ${quoteNames(repeated)}. Rename one.`);
  // The object puts names such as "10001" first, and `select` puts them back.
  return new Table(Object.fromEntries(columns)).select(names);
}

/** A column for each asset, from a row-major matrix. */
function byAsset(ids: readonly string[], matrix: Float64Array): Column[] {
  const length = matrix.length / ids.length;
  return ids.map((id, j) => [
    id,
    makeVector(Float64Array.from({ length }, (_, i) => matrix[i * ids.length + j])),
  ]);
}

/**
 * A long table: `id`, `date`, `ret`, the characteristics, `asset_size` if there are sizes, and `in_universe`. That is
 * 0 on a row that only carries a return. Returns that were read as excess are named `ret_exc`. NaN is missing. `readPanel` in `@factorlab/data` takes it back.
 */
export function panelToArrow(panel: Panel & { source?: object }): Table {
  checkPanel(panel);
  const { assets, dates, characteristics, sections, returns, source = {} } = panel;
  const isExcess =
    ('returns' in source && source.returns === 'excess') ||
    ('return' in source && source.return === 'ret_exc');
  const rows: { t: number; asset: number; i: number }[] = [];
  sections.forEach(({ members }, t) => {
    let next = 0;
    returns[t].forEach((value, asset) => {
      const i = members[next] === asset ? next++ : -1;
      if (i >= 0 || !Number.isNaN(value)) rows.push({ t, asset, i });
    });
  });
  const width = characteristics.length;
  const values = characteristics.map((name, j): Column => [
    name,
    makeVector(Float32Array.from(rows, ({ t, i }) => (i < 0 ? NaN : sections[t].values[i * width + j]))),
  ]);
  const sizes: Column[] = sections.some(({ size }) => size)
    ? [['asset_size', doubles(rows.map(({ t, i }) => sections[t].size?.[i] ?? NaN))]]
    : [];
  return tableOf([
    ['id', texts(rows.map(({ asset }) => assets[asset]))],
    ['date', days(rows.map(({ t }) => dates[t]))],
    [isExcess ? 'ret_exc' : 'ret', doubles(rows.map(({ t, asset }) => returns[t][asset]))],
    ...values,
    ...sizes,
    ['in_universe', makeVector(Int8Array.from(rows, ({ i }) => Number(i >= 0)))],
  ]);
}

/** `mean` is `id, mean`; `covariance` is `id`, then a column for each id; `scenarios` has a row for each draw. */
export function distributionToArrow({ ids, mean, covariance, scenarios }: Distribution): {
  mean: Table;
  covariance: Table;
  scenarios?: Table;
} {
  const id: Column = ['id', texts(ids)];
  return {
    mean: tableOf([id, ['mean', doubles(mean)]]),
    covariance: tableOf([id, ...byAsset(ids, covariance)]),
    ...(scenarios && { scenarios: tableOf(byAsset(ids, scenarios)) }),
  };
}

/** From tables as `distributionToArrow` makes them: scenarios, or else a mean and a covariance, matched by id. */
export function distributionFromArrow({
  mean,
  covariance,
  scenarios,
}: {
  mean?: Table;
  covariance?: Table;
  scenarios?: Table;
}): Distribution {
  if (scenarios) {
    const ids = scenarios.schema.fields.map(({ name }) => name);
    return fromScenarios(ids, matrixOf(scenarios, ids, [...Array(scenarios.numRows).keys()]));
  }
  if (!mean || !covariance)
    throw new InputError('A distribution needs `scenarios`, or both `mean` and `covariance`.');
  const [ids, rowIds] = [mean, covariance].map((table) => Array.from(column(table, 'id'), String));
  const { positions, missing, extra } = matchIds(ids, rowIds);
  const repeated = [ids, rowIds].flatMap((list) => list.filter((id, i) => list.indexOf(id) < i));
  const unmatched = [...missing, ...extra, ...repeated];
  if (unmatched.length > 0)
    throw new InputError(`\`mean\` and \`covariance\` must each have one row for ${quoteNames(unmatched)}.`);
  return {
    ids,
    mean: matrixOf(mean, ['mean'], [...ids.keys()]),
    covariance: matrixOf(covariance, ids, positions),
  };
}

function column(table: Table, name: string): Vector<DataType> {
  const found = table.getChild(name) as Vector<DataType> | null;
  if (!found) throw new InputError(`The table has no column ${JSON.stringify(name)}.`);
  return found;
}

function matrixOf(table: Table, names: string[], rows: number[]): Float64Array {
  const matrix = new Float64Array(rows.length * names.length);
  names.forEach((name, j) => {
    const values = column(table, name);
    rows.forEach((row, i) => {
      const value: unknown = values.get(row);
      if (typeof value !== 'bigint' && !Number.isFinite(value)) {
        throw new InputError(
          `Row ${row + 1} of column ${JSON.stringify(name)} must be a finite float or an integer.`,
        );
      }
      matrix[i * names.length + j] = Number(value);
    });
  });
  return matrix;
}

/** `id, weight` from a portfolio, or `date, id, weight` from the periods of a backtest. */
export function weightsToArrow(
  from:
    | { ids: readonly string[]; weights: ArrayLike<number> }
    | readonly { formed: string; weights: Readonly<Record<string, number>> }[],
): Table {
  if ('ids' in from) {
    checkFlat(from.weights, 'The weights', from.ids.length);
    return tableOf([
      ['id', texts(from.ids)],
      ['weight', doubles(from.weights)],
    ]);
  }
  return tableOf([
    ['date', days(from.flatMap(({ formed, weights }) => Object.keys(weights).map(() => formed)))],
    ['id', texts(from.flatMap(({ weights }) => Object.keys(weights)))],
    ['weight', doubles(from.flatMap(({ weights }) => Object.values(weights)))],
  ]);
}

/** `date, strategy, return`, from each strategy's returns on `dates`. */
export function returnsToArrow(
  dates: readonly string[],
  returns: Readonly<Record<string, ArrayLike<number>>>,
): Table {
  const names = Object.keys(returns);
  const uneven = names.filter((name) => returns[name].length !== dates.length);
  if (uneven.length > 0)
    throw new InputError(`${quoteNames(uneven)} must have a return for each of ${dates.length} dates.`);
  return tableOf([
    ['date', days(dates.flatMap((date) => names.map(() => date)))],
    ['strategy', texts(dates.flatMap(() => names))],
    ['return', doubles(dates.flatMap((_, t) => names.map((name) => returns[name][t])))],
  ]);
}
