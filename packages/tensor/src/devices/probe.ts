// The entry point of a process that tries one device. A driver that crashes then takes only this process with it.
import { beatsCpu, checkParity } from './parity.js';
import type { Placement } from '../settings.js';

export type Finding = { error: number; beatsCpu?: boolean } | { failure: string };

const [engine, device] = process.argv.slice(2);
const placement = { engine, device } as Placement;
let finding: Finding;
try {
  finding = { error: await checkParity(placement) };
  if (device === 'webgpu') finding.beatsCpu = await beatsCpu(placement);
} catch (failure) {
  finding = { failure: (failure as Error).message };
}
process.send?.(finding, () => process.exit());
