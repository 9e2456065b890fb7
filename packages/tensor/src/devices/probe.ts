// The entry point of a process that tries one device. A driver that crashes then takes only this process with it.
import { beatsCpu, checkParity } from './parity.js';
import type { Placement } from '../settings.js';

export type ProbeResult = { error: number; beatsCpu?: boolean } | { failure: string };

const [engine, device] = process.argv.slice(2);
const placement = { engine, device } as Placement;
let result: ProbeResult;
try {
  result = { error: await checkParity(placement) };
  if (device === 'webgpu') result.beatsCpu = await beatsCpu(placement);
} catch (failure) {
  result = { failure: (failure as Error).message };
}
process.send?.(result, () => process.exit());
