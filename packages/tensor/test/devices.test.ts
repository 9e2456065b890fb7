import { fork } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { beforeEach, expect, test, vi } from 'vitest';

const machine = vi.hoisted(() => ({ nvidia: false, findings: {} }));
vi.mock('../src/devices/diagnose.js', async (actual) => ({
  ...(await actual()),
  hasNvidiaDriver: () => machine.nvidia,
}));
vi.mock('../src/devices/parity.js', () => ({ checkParity: async () => 0 }));
vi.mock('node:child_process', async (actual) => ({ ...(await actual()), fork: vi.fn() }));

/** Each device's probe sends its finding, or crashes if it has none. */
function pretendProbe(_, [, device]) {
  const [child, finding] = [new EventEmitter(), machine.findings[device]];
  setImmediate(() => (finding ? child.emit('message', finding) : child.emit('close', null, 'SIGSEGV')));
  return child;
}

async function auto(nvidia, findings) {
  Object.assign(machine, { nvidia, findings });
  const { resolveDevice } = await import('../src/devices/resolve.js');
  return (await resolveDevice()).device;
}

beforeEach(() => {
  vi.resetModules();
  vi.stubEnv('CUDA_VISIBLE_DEVICES', undefined);
  fork.mockReset().mockImplementation(pretendProbe);
});

const [works, fails] = [{ error: 0 }, { failure: 'no' }];

test.each([
  ['cuda', 'both work', { cuda: works, webgpu: { ...works, beatsCpu: true } }],
  ['webgpu', 'CUDA does not', { cuda: fails, webgpu: { ...works, beatsCpu: true } }],
  ['cpu', "WebGPU's adapter is slow", { cuda: fails, webgpu: { ...works, beatsCpu: false } }],
  ['cpu', 'the drivers crash', {}],
])('auto takes %s when %s', async (device, _, findings) => {
  expect(await auto(true, findings)).toBe(device);
});

test('auto tries nothing on a machine with no GPU, or with its GPUs hidden', async () => {
  expect(await auto(false, { cuda: works })).toBe('cpu');
  vi.stubEnv('CUDA_VISIBLE_DEVICES', '');
  expect(await auto(true, { cuda: works })).toBe('cpu');
  expect(fork).not.toHaveBeenCalled();
});
