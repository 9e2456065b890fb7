import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { microbatchSizes } from '../src/backends/microbatch.js';
import { repeat, stage, tf } from '../src/index.js';

afterEach(() => vi.unstubAllEnvs());

// Gradient descent on the mean of four rows.
const stages = [
  stage({ inputs: { w: [1] }, rows: { y: [1] }, count: 4, combine: 'sum' }, ({ w, y }) => ({
    gradient: tf.sum(tf.div(tf.sub(w, y), 4), 0),
  })),
  stage({ inputs: { w: [1], gradient: [1], rate: [1] } }, ({ w, gradient, rate }) => ({
    w: tf.sub(w, tf.mul(rate, gradient)),
  })),
];
const step = { y: [1, 3, 5, 7], rate: [0.5] };

test('a loop carries its state, and reports every step in order', async () => {
  const loop = await repeat(stages, { carry: ['w'], report: ['gradient'] });
  const gradients = [];
  const { w } = await loop.run({ w: [0] }, Array(12).fill(step), (reports) =>
    gradients.push(...reports.map(({ gradient }) => gradient[0])),
  );
  expect(w[0]).toBe(4 - 4 / 2 ** 12);
  expect(gradients).toEqual(Array.from({ length: 12 }, (_, i) => -4 / 2 ** i));
  expect(await loop.run({ w: [3] }, [])).toEqual({ w: Float32Array.of(3) });
  await loop.dispose();
});

test('mistakes are named, and leave the loop usable', async () => {
  await expect(repeat(stages, { carry: ['gradient'] })).rejects.toThrow(/"gradient" cannot be carried/);
  await expect(repeat(stages, { carry: ['rate'] })).rejects.toThrow(/No stage has an output "rate"/);
  await expect(repeat(stages, { carry: ['w'], reports: [] })).rejects.toThrow(/Did you mean "report"/);
  const loop = await repeat(stages, { carry: ['w'] });
  await expect(loop.run({ w: [0, 0] }, [step])).rejects.toThrow(/"w" must be.* 1 /);
  await expect(loop.run({ w: [0] }, [step, { y: step.y }])).rejects.toThrow(/"rate" must be/);
  expect((await loop.run({ w: [0] }, [step])).w[0]).toBe(2);
  await loop.dispose();
});

test("a GPU's batches cover the rows evenly, within the memory allowed", () => {
  // Each row makes three tensors of 1 MiB: the input, its square and the output.
  const squares = (count) => stage({ rows: { x: [2 ** 18] }, count }, ({ x }) => ({ y: tf.square(x) }));
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 2000 }), fc.integer({ min: 3, max: 9000 }), (count, allowed) => {
      vi.stubEnv('FACTORLAB_DEVICE_MIB', String(allowed));
      const lengths = microbatchSizes(squares(count));
      const most = Math.min(Math.floor(allowed / 3), 128);
      expect(lengths.reduce((sum, length) => sum + length)).toBe(count);
      expect(lengths).toHaveLength(Math.ceil(count / most));
      expect(Math.max(...lengths)).toBeLessThanOrEqual(Math.min(most, Math.min(...lengths) + 1));
    }),
    { seed: 1 },
  );
  vi.stubEnv('FACTORLAB_DEVICE_MIB', '8GB');
  expect(() => microbatchSizes(squares(2))).toThrow(/FACTORLAB_DEVICE_MIB must be a number/);
});
