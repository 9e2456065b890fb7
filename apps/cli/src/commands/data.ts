import { quoteNames } from '@factorlab/core';
import type { Inspection, PanelSource, Written } from '@factorlab/data';
import { featureSettings, readSettings, simulateSettings } from '@factorlab/data/settings';
import { z } from 'zod';
import { describeOrigin } from '../reports/data.js';
import { percent, tableText } from '../reports/table.js';
import { defineCommand, type Command } from '../shell/command.js';
import { withProgress } from '../shell/terminal.js';

const outFile = (fallback: string) =>
  z.string().min(1).default(fallback).describe('File to write, ending in .csv, .csv.gz or .parquet');

const count = (value: number) => value.toLocaleString('en-GB');

const inspect = defineCommand({
  name: 'data inspect',
  description: 'Show how a file is read',
  arguments: {
    file: 'Returns or prices, long or wide: CSV or TSV (plain, gzipped or zipped), Parquet, Arrow or xlsx',
  },
  settings: readSettings,
  async run(call) {
    const { inspectPanel } = await import('@factorlab/data');
    const { readPanelOf } = await import('../shell/panel.js');
    const panel = await readPanelOf(call, call.args.file);
    const inspection = inspectPanel(panel);
    return {
      summary: { ...inspection, ...panel.source },
      text: [
        describeSource(panel.source),
        describeOrigin(panel.source),
        describeContent(inspection),
        characteristicTable(inspection),
      ]
        .filter(Boolean)
        .join('\n\n'),
    };
  },
});

const simulate = defineCommand({
  name: 'data simulate',
  description: 'Write a simulated market, shaped like the JKP stock file',
  settings: simulateSettings.extend({ out: outFile('simulated.csv') }),
  async run({ settings: { out, ...settings } }) {
    const { writeMarket } = await import('@factorlab/data');
    const summary = await withProgress((onProgress) => writeMarket(out, { ...settings, onProgress }));
    return {
      summary,
      text: `${describeWritten(summary)} The first ${summary.relevant.length} drive returns.`,
    };
  },
});

const features = defineCommand({
  name: 'data features',
  description: 'Turn prices and volumes into a monthly panel of characteristics',
  arguments: { file: 'Monthly, weekly or daily prices or returns, long or wide' },
  settings: featureSettings.extend({ out: outFile('features.csv') }),
  async run({ args, settings: { out, ...settings } }) {
    const { writeFeatures } = await import('@factorlab/data');
    const summary = await withProgress((onProgress) =>
      writeFeatures(args.file, out, { ...settings, onProgress }),
    );
    const size = summary.source.size
      ? `Size is ${summary.source.size}.`
      : 'There is no size, which needs market values, or volumes and traded prices.';
    const { prices, returnsFrom: column } = summary.source;
    const origin = [
      !prices && column && `Returns come from ${quoteNames([column])}.`,
      describeOrigin(summary.source, column),
      size,
    ];
    return {
      summary,
      text: `${describeWritten(summary)}\n${origin.filter(Boolean).join(' ')}`,
    };
  },
});

function describeWritten({ out, rows, assets, dates, characteristics }: Written): string {
  return `Wrote ${quoteNames([out])}: ${count(rows)} rows, ${count(assets)} assets, ${count(dates)} months and ${characteristics.length} characteristics.`;
}

function describeSource({
  file,
  shape,
  rows,
  columns,
  returns,
  dropped,
  ignored,
  returnsFile,
  delistings,
}: PanelSource): string {
  const used = Object.entries(columns).flatMap(([role, name]) =>
    name === undefined ? [] : `${role} is ${quoteNames([name])}`,
  );
  const withReason = (reason: string) => Object.keys(ignored).filter((name) => ignored[name] === reason);
  return [
    `${quoteNames([file])} is a ${shape} file of ${count(rows)} rows, with ${returns} returns.`,
    `Columns: ${used.join(', ')}.`,
    ...(returnsFile
      ? [
          `Returns are joined from ${quoteNames([returnsFile])}. Rows of assets that it does not list then are dropped.`,
        ]
      : []),
    ...(delistings ? [`${count(delistings)} delistings end a listing, and their returns count.`] : []),
    ...Object.entries(dropped).map(([screen, lost]) => `The ${screen} screen dropped ${count(lost)} rows.`),
    ...[...new Set(Object.values(ignored))].map(
      (reason) => `Left out (${reason}): ${quoteNames(withReason(reason), 8)}.`,
    ),
  ].join('\n');
}

function describeContent(found: Inspection): string {
  const { fewest, most } = found.assetsPerDate;
  const extremes = found.extremeReturns.map(
    (move) => `${quoteNames([move.id])} ${move.date} ${percent(move.return, 0)}`,
  );
  return [
    `${count(found.dates)} ${found.frequency ?? 'single'} dates, from ${found.from} to ${found.to}${found.periodsPerYear ? `, at ${Number(found.periodsPerYear.toFixed(1))} a year` : ''}.`,
    `${count(found.assets)} assets, with ${count(fewest)} to ${count(most)} on a date.`,
    `The mean return is ${percent(found.meanReturn)} a period, and ${percent(found.returnGaps, 1)} of returns are missing.`,
    found.emptyDates.length > 0 && `No assets on ${quoteNames(found.emptyDates)}.`,
    found.constant.length > 0 && `Empty or constant: ${quoteNames(found.constant)}.`,
    extremes.length > 0 && `Returns worth checking: ${extremes.join(', ')}.`,
  ]
    .filter(Boolean)
    .join('\n');
}

function characteristicTable({ characteristics, means, gaps }: Inspection): string {
  const rows = characteristics.map((name, j) => [
    `${j + 1} ${JSON.stringify(name).slice(1, -1)}`,
    Number.isNaN(means[name]) ? 'n/a' : means[name].toPrecision(4),
    percent(gaps[name], 1),
  ]);
  return rows.length > 0 ? tableText({ head: ['Characteristic', 'Mean', 'Gaps'], rows }) : '';
}

export const dataCommands: Command[] = [inspect, simulate, features];
