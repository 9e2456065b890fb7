import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const script = fileURLToPath(new URL('parity.js', import.meta.url));
/** A list such as `onnx/webgpu,tensorflow/cpu`, of the devices whose absence is a failure. */
const required = ['onnx/cpu', ...(process.env.FACTORLAB_REQUIRE_DEVICES?.split(',') ?? [])];

test.for(['onnx/cpu', 'onnx/cuda', 'onnx/webgpu', 'tensorflow/cpu', 'tensorflow/cuda'])(
  'parity on %s',
  { timeout: 900_000 },
  async (name, { skip, signal }) => {
    const [engine, device] = name.split('/');
    const words = ['--expose-gc', script, '--engine', engine, '--device', device];
    // SwiftShader takes minutes over 1,000 steps of training.
    const long = device !== 'webgpu';
    if (long) words.push('--long');
    const [error, stdout, stderr] = await new Promise((resolve) =>
      execFile(process.execPath, words, { signal }, (...outcome) => resolve(outcome)),
    );
    if (error?.code === 2 && !required.includes(name)) {
      console.warn(`Parity on ${name} is skipped. ${stderr.trim()}`);
      skip();
    }
    expect(error, stdout + stderr).toBeNull();
    expect(stdout.match(/^ok /gm)).toHaveLength(long ? 13 : 12);
  },
);
