// The files of benchmarks and test assets.
import { InputError } from '@factorlab/core';
import { readPanel, type ReadOptions } from '@factorlab/data';
import { unusedIf } from '@factorlab/study/settings';
import type { Call } from '../../shell/command.js';
import { refuseUnusedFlags } from '../../shell/unused.js';
import type { ReferenceFiles } from './settings.js';

type Rates = Pick<ReadOptions, 'riskFree' | 'riskFreeUnits'> & ReferenceFiles;

/** `riskFreeUnits` may be there for the test assets' rates alone, and must then be kept from the main file. */
export const rateUnits = ({ riskFree, riskFreeUnits, testRiskFree }: Rates) => ({
  riskFreeUnits: riskFree === undefined && testRiskFree !== undefined ? undefined : riskFreeUnits,
});

export async function readReferences(call: Call<ReadOptions & ReferenceFiles>) {
  const { settings: files } = call;
  const { riskFreeUnits, dateOrder, timeZone } = files;
  refuseUnusedFlags(call, unusedIf(!files.testAssets, ['testRiskFree'], 'without `testAssets`'));
  async function read(setting: 'benchmarks' | 'testAssets', riskFree?: string) {
    if (files[setting] === undefined) return undefined;
    const options = { riskFree, ...(riskFree && { riskFreeUnits }), dateOrder, timeZone };
    return readPanel(files[setting], options).catch((cause: unknown) => {
      if (!(cause instanceof InputError)) throw cause;
      const flags = `${riskFree ? '`testRiskFree`, `riskFreeUnits`, ' : ''}\`dateOrder\` and \`timeZone\``;
      throw new InputError(
        `\`${setting}\`: ${cause.message} Only ${flags} apply to this file: correct it where they do not help.`,
        { cause },
      );
    });
  }
  return { benchmarks: await read('benchmarks'), testAssets: await read('testAssets', files.testRiskFree) };
}
