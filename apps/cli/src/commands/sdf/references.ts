// What the SDF commands read and write alike.
import { InputError } from '@factorlab/core';
import { readPanel, type ReadOptions } from '@factorlab/data';
import type { Weights } from '@factorlab/sdf';
import type { Call } from '../../shell/command.js';
import type { ReferenceFiles } from './index.js';
import { hashOf, hashPanel } from '../../hash.js';
import { writeWeightRows } from '../../results.js';
import type { RunFolder } from '../../run-folder.js';
import { refuseUnused } from '../../shell/unused.js';

type Rates = Pick<ReadOptions, 'riskFree' | 'riskFreeUnits'> & ReferenceFiles;

/** `riskFreeUnits` may be there for the test assets' rates alone, and must then be kept from the main file. */
export const rateUnits = ({ riskFree, riskFreeUnits, testRiskFree }: Rates) => ({
  riskFreeUnits: riskFree === undefined && testRiskFree !== undefined ? undefined : riskFreeUnits,
});

/** The files of benchmarks and test assets, and the hash of the run's data with them. */
export async function loadReferences(call: Call<ReadOptions & ReferenceFiles>, dataHash: string) {
  const { settings: files } = call;
  const { riskFreeUnits, dateOrder, timeZone } = files;
  if (!files.testAssets) refuseUnused(call, ['testRiskFree'], 'without `testAssets`');
  const read = async (setting: 'benchmarks' | 'testAssets', riskFree?: string) => {
    if (files[setting] === undefined) return undefined;
    return readPanel(files[setting], {
      riskFree,
      ...(riskFree && { riskFreeUnits }),
      dateOrder,
      timeZone,
    }).catch((error: unknown) => {
      if (!(error instanceof InputError)) throw error;
      // The flags that the reader's remedies name apply to the main file alone.
      const cause = error.message
        .replace('`riskFree`', '`testRiskFree`')
        .replace(/ Set `(?!test|riskFreeUnits|dateOrder|timeZone).*$/s, ' Correct the file.');
      throw new InputError(`\`${setting}\`: ${cause}`);
    });
  };
  const references = {
    benchmarks: await read('benchmarks'),
    testAssets: await read('testAssets', files.testRiskFree),
  };
  const hashes = Object.values(references).map((panel) => panel && hashPanel(panel));
  return { references, dataHash: hashes.some(Boolean) ? hashOf(dataHash, hashes) : dataHash };
}

/** Every strategy has weights on the same dates. */
export function writeWeights(folder: RunFolder, strategies: { name: string; weights: Weights[] }[]) {
  function* rows() {
    for (const t of strategies[0].weights.keys()) {
      for (const { name, weights: byDate } of strategies) {
        const { date, ids, weights } = byDate[t];
        for (const [i, id] of ids.entries()) if (weights[i] !== 0) yield [date, name, id, weights[i]];
      }
    }
  }
  return writeWeightRows(folder, rows());
}

export function omit<Whole extends object, Name extends keyof Whole>(whole: Whole, ...names: Name[]) {
  const kept = Object.entries(whole).filter(([name]) => !names.includes(name as Name));
  return Object.fromEntries(kept) as Omit<Whole, Name>;
}
