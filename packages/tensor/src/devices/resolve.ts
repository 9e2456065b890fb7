// Which engine and device to use. This module loads no engine until it has one to try.
import { fork } from 'node:child_process';
import { InputError, parseOptions } from '@factorlab/core';
import type { ProbeResult } from './probe.js';
import { diagnose, hasNvidiaDriver, type Diagnosis } from './diagnose.js';
import { engineSettings, type EngineOptions, type Placement } from '../settings.js';

/** Each engine's GPUs, the best first. */
const GPUS = { onnx: ['cuda', 'webgpu'], tensorflow: ['cuda'] } as const;
/** A judgement: ample for a software adapter, so a probe that takes longer has hung. */
const PROBE_MS = 120_000;

export type DeviceReport = Placement &
  ({ works: true; error: number; beatsCpu?: boolean } | ({ works: false } & Diagnosis));

const cache = new Map<string, Promise<unknown>>();
function memoised<Result>(key: unknown[], find: () => Promise<Result>): Promise<Result> {
  if (!cache.has(key.join())) cache.set(key.join(), find());
  return cache.get(key.join()) as Promise<Result>;
}

/** Runs a small parity check on a device, in a process of its own. */
function probe({ engine, device }: Placement): Promise<DeviceReport> {
  return memoised(['probe', engine, device], async () => {
    const result = await new Promise<ProbeResult>((resolve, reject) => {
      const script = new URL('../../dist/devices/probe.js', import.meta.url);
      fork(script, [engine, device], {
        execArgv: [],
        stdio: 'ignore',
        timeout: PROBE_MS,
        killSignal: 'SIGKILL',
      })
        .on('message', resolve)
        .on('error', reject)
        .on('close', (code, signal) => resolve({ failure: `its check crashed or hung (${signal ?? code})` }));
    });
    return 'failure' in result
      ? { engine, device, works: false, ...diagnose({ engine, device }, result.failure) }
      : { engine, device, works: true, ...result };
  });
}

/** Tries every engine on every device that it has. */
export async function surveyDevices(): Promise<DeviceReport[]> {
  const reports = [];
  for (const engine of engineSettings.shape.engine.unwrap().options) {
    for (const device of ['cpu', ...GPUS[engine]] as const) reports.push(await probe({ engine, device }));
  }
  return reports;
}

async function bestDevice(engine: Placement['engine']): Promise<Placement['device']> {
  if (!hasNvidiaDriver() || ['', '-1'].includes(process.env.CUDA_VISIBLE_DEVICES ?? 'all')) return 'cpu';
  for (const device of GPUS[engine]) {
    const report = await probe({ engine, device });
    if (report.works && report.beatsCpu !== false) return device;
  }
  return 'cpu';
}

/** Where work with these settings will run. A device that was named and does not work is an `InputError`. */
export async function resolveDevice(options: EngineOptions = {}): Promise<Placement> {
  const { engine, device: asked, threads } = parseOptions(engineSettings, options);
  if (engine === 'tensorflow' && asked === 'webgpu') {
    throw new InputError('`device` webgpu runs only on `engine` onnx. Change one of the two.');
  }
  const device = asked === 'auto' ? await bestDevice(engine) : asked;
  const placement = { engine, device };
  if (engine === 'onnx' && device === 'cpu') return placement;
  await memoised(['check', engine, device], async () => {
    const { checkParity } = await import('./parity.js');
    await checkParity(placement, threads).catch((cause: Error) => {
      const { problem, remedy } = diagnose(placement, cause.message);
      throw new InputError(`\`engine\` ${engine} cannot run on \`device\` ${device}: ${problem}. ${remedy}`, {
        cause,
      });
    });
  });
  return placement;
}
