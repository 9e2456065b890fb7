import { existsSync } from 'node:fs';
import { afterEach, beforeAll, expect, test, vi } from 'vitest';
import { workspace } from './cli.js';

const { json, path, read, refusal, run } = workspace();
const train = 'diffusion train panel.csv --steps 2 --width 8 --depth 1';

beforeAll(() => json('data simulate --assets 12 --months 40 --characteristics 3 --out panel.csv'));
afterEach(() => vi.unstubAllEnvs());

function hideDevices() {
  vi.stubEnv('CUDA_VISIBLE_DEVICES', '-1');
  vi.stubEnv('FACTORLAB_TENSORFLOW', path('absent'));
}

test('doctor lists every engine and device, with a remedy for each that is absent', () => {
  vi.stubEnv('CUDA_VISIBLE_DEVICES', '-1');
  const { devices, auto } = json('doctor');
  const found = Object.fromEntries(devices.map((report) => [`${report.engine}/${report.device}`, report]));
  expect(Object.keys(found)).toEqual([
    'onnx/cpu',
    'onnx/cuda',
    'onnx/webgpu',
    'tensorflow/cpu',
    'tensorflow/cuda',
  ]);
  expect(auto).toEqual({ engine: 'onnx', device: 'cpu' });
  for (const name of ['onnx/cpu', ...(process.env.FACTORLAB_REQUIRE_DEVICES?.split(',') ?? [])]) {
    if (!name.endsWith('cuda')) expect(found[name].error, name).toBeLessThan(1e-5);
  }
  expect(found['onnx/cuda']).toMatchObject({ works: false, remedy: expect.any(String) });
  expect(found['tensorflow/cuda'].remedy).toContain('install-tensorflow.sh --cuda');
  if (process.env.VK_ICD_FILENAMES?.includes('swiftshader'))
    expect(found['onnx/webgpu'].beatsCpu).toBe(false);
});

test('a run says which device it took, and records it', () => {
  hideDevices();
  expect(run(`${train} --out auto`).stderr).toContain('Device: cpu (onnx).');
  expect(JSON.parse(read('auto', 'run.json'))).toMatchObject({ device: 'cpu', settings: { device: 'auto' } });
});

test.each([
  ['--device cuda', /--engine onnx cannot run on --device cuda: \w/],
  ['--engine tensorflow', /tfjs-node-gpu is not installed.*install-tensorflow.sh/],
  ['--engine tensorflow --device webgpu', /webgpu runs only on --engine onnx/],
])('%s fails where it is absent, and writes nothing', (flags, message) => {
  hideDevices();
  expect(refusal(`${train} ${flags} --out refused`)).toMatch(message);
  expect(existsSync(path('refused'))).toBe(false);
});
