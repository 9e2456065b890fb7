import { execFileSync } from 'node:child_process';
import { InputError, Random } from '@factorlab/core';
import '@tensorflow/tfjs-backend-cpu';
import { describe, expect, test } from 'vitest';
import { adamw, adamwRates, compile, gelu, layerNorm, linear, tf } from '../src/index.js';
import { differentiated, operations } from './operations.js';

tf.env().set('PROD', true);
await tf.setBackend('cpu');

const draw = (shapes) =>
  Object.fromEntries(
    Object.entries(shapes).map(([name, shape]) => [
      name,
      Float32Array.from(new Random(1, name).normals(tf.util.sizeFromShape(shape))),
    ]),
  );

const eager = (shapes, compute, values) =>
  compute(
    Object.fromEntries(Object.keys(shapes).map((name) => [name, tf.tensor(values[name], shapes[name])])),
  );

async function recorded(signature, compute, values, options = {}) {
  const program = await compile(signature, compute, options);
  return program.run(values).finally(() => program.dispose());
}

function expectClose(actual, expected, tolerance) {
  expect(actual.length).toBe(expected.length);
  const scale = Math.max(1, ...Array.from(expected, Math.abs));
  expect(Math.max(...Array.from(actual, (value, i) => Math.abs(value - expected[i])))).toBeLessThan(
    tolerance * scale,
  );
}

test.each(Object.entries(operations))(
  '%s agrees with eager TensorFlow.js, and its gradient with finite differences',
  async (_, operation) => {
    const [[shapes], { loss, compute }] = [operation, differentiated(operation)];
    const values = draw(shapes);
    const actual = await recorded({ inputs: shapes }, compute, values);
    for (const [name, expected] of Object.entries(eager(shapes, compute, values)))
      expectClose(actual[name], expected.dataSync(), 1e-5);
    for (const name of Object.keys(shapes)) {
      const moved = (i, by) =>
        eager(shapes, loss, { ...values, [name]: values[name].with(i, values[name][i] + by) }).dataSync()[0];
      const differences = values[name].map((_, i) => (moved(i, 0.001) - moved(i, -0.001)) / 0.002);
      expectClose(actual[name], differences, 5e-3);
    }
  },
);

// WebGPU has no round, and promises sines only to 2^-11. The binding of libtensorflow mistakes a negative axis of gather.
const LIMITS = {
  'onnx/webgpu': ['round', 'sin', 'cos'],
  'tensorflow/cpu': ['gather last'],
  'tensorflow/cuda': ['gather last'],
};
const otherDevices = process.env.FACTORLAB_REQUIRE_DEVICES?.split(',').filter((name) => name in LIMITS) ?? [];

for (const name of otherDevices) {
  const [engine, device] = name.split('/');
  test.each(Object.entries(operations).filter(([op]) => !LIMITS[name].includes(op)))(
    `%s on ${name}`,
    async (_, operation) => {
      const [[shapes], { compute }] = [operation, differentiated(operation)];
      const actual = await recorded({ inputs: shapes }, compute, draw(shapes), { engine, device });
      for (const [output, expected] of Object.entries(eager(shapes, compute, draw(shapes))))
        expectClose(actual[output], expected.dataSync(), 1e-5);
    },
  );
}

test('log1p, expm1 and softplus keep their precision at the extremes', async () => {
  const x = [1e-9, -1e-5, 0.01, 60, -0.9];
  const compute = ({ x }) => ({
    log1p: tf.log1p(x),
    expm1: tf.expm1(x),
    softplus: tf.softplus(tf.mul(x, 20)),
  });
  const found = await recorded({ inputs: { x: [5] } }, compute, { x });
  const softplus = (value) => (value > 1 ? 20 * value : Math.log1p(Math.exp(20 * value)));
  for (const [name, f] of Object.entries({ log1p: Math.log1p, expm1: Math.expm1, softplus }))
    expectClose(
      found[name].map((value, i) => value / f(x[i])),
      [1, 1, 1, 1, 1],
      1e-5,
    );
});

test("AdamW's first step decays each weight, and moves it by the learning rate against its gradient", async () => {
  const inputs = { weights: [2], expAvg: [2], expAvgSq: [2], rates: [3] };
  const state = { weights: [1, 2], expAvg: [0, 0], expAvgSq: [0, 0], rates: adamwRates(1, 0.1) };
  const update = (old) => adamw(old, tf.tensor([5, -0.01]), old.rates, 0.5);
  expectClose((await recorded({ inputs }, update, state)).weights, [0.85, 2], 1e-6);
});

test('GELU and layer norm match values worked by hand', async () => {
  const compute = ({ x }) => ({ activated: gelu(x), normalised: layerNorm(x) });
  const { activated, normalised } = await recorded({ inputs: { x: [1, 3] } }, compute, { x: [-1, 0, 1] });
  expectClose(activated, [-0.158808, 0, 0.841192], 1e-6);
  expectClose(normalised, [-Math.sqrt(1.5), 0, Math.sqrt(1.5)], 1e-5);
});

describe('rows', () => {
  const shapes = { w: [6, 6], x: [12, 20_000, 6] };
  const signature = { inputs: { w: [6, 6] }, rows: { x: [20_000, 6] }, count: 12 };
  const stacked = ({ w, x }) => ({ y: tf.sum(linear(x, tf.tanh(w), tf.ones([6])), 1) });
  const summed = (inputs) => ({ y: tf.sum(stacked(inputs).y, 0) });

  test.each([
    ['stack', stacked],
    ['sum', summed],
  ])('%s to the whole result, and to the same bits on any number of threads', async (combine, compute) => {
    const values = draw(shapes);
    const [one, three] = await Promise.all(
      [1, 3].map((threads) => recorded({ ...signature, combine }, compute, values, { threads })),
    );
    expect(three).toEqual(one);
    expectClose(one.y, eager(shapes, compute, values).y.dataSync(), 1e-4);
  });

  test('take a condition that is computed once for all chunks', async () => {
    const compute = ({ w, x }) => ({ y: tf.where(tf.greater(w, 0), x, 0) });
    const chunked = { inputs: { w: [2] }, rows: { x: [2] }, count: 7 };
    const { y } = await recorded(chunked, compute, { w: [1, -1], x: Array(14).fill(3) });
    expect([...y]).toEqual(Array(7).fill([3, 0]).flat());
  });

  test('gather from a large constant, in runs that overlap', async () => {
    const table = Float32Array.from({ length: 600_000 }, (_, i) => i);
    const program = await compile({ rows: { at: { indices: [] } }, count: 2 }, ({ at }) => ({
      picked: tf.gather(tf.tensor(table, [300_000, 2]), at),
    }));
    const results = await Promise.all([program.run({ at: [299_999, 1] }), program.run({ at: [0, 2] })]);
    expect(results.map(({ picked }) => [...picked])).toEqual([
      [599_998, 599_999, 2, 3],
      [0, 1, 4, 5],
    ]);
    await expect(program.run({ at: [300_000, 300_000] })).rejects.toThrow(/out of/);
    await program.dispose();
    await expect(program.run({ at: [0, 1] })).rejects.toThrow(/disposed/);
  });
});

test('mistakes are named', async () => {
  const inputs = { x: [2] };
  await expect(recorded({ inputs }, ({ x }) => ({ x }), { x: [1] })).rejects.toThrow(/"x" must be.* 2 /);
  await expect(compile({ inputs }, ({ x }) => ({ y: tf.cumsum(x) }))).rejects.toThrow(/Cumsum/);
  await expect(compile({ inputs }, ({ x }) => ({ y: tf.gather(x, [-1]) }))).rejects.toThrow(/negative/);
  await expect(compile({ rows: inputs, count: 4 }, ({ x }) => ({ y: tf.sum(x) }))).rejects.toThrow(/stacked/);
  await expect(compile({ inputs }, ({ x }) => ({ x }), { device: 'abacus' })).rejects.toThrow(/`device`/);
  const identity = ({ x }) => ({ x });
  await expect(compile({ inputs }, identity, { thread: 1 })).rejects.toThrow(/Did you mean "threads"/);
  await expect(compile({ input: inputs }, identity)).rejects.toThrow(/Did you mean "inputs"/);
  await expect(compile({ inputs: { x: 2 } }, identity)).rejects.toThrow(/`inputs/);
  await expect(recorded({ inputs }, identity, { x: [[1], [2]] })).rejects.toThrow(InputError);
  expect(tf.getBackend()).toBe('cpu');
});

test('a process that used workers exits by itself, with telemetry off', () => {
  const script = `
    const { compile } = await import(${JSON.stringify(new URL('../dist/index.js', import.meta.url))});
    const program = await compile({ rows: { x: [] }, count: 4 }, ({ x }) => ({ x }), { threads: 2 });
    console.log((await program.run({ x: [1, 2, 3, 4] })).x.join(), process.env.ORT_DISABLE_TELEMETRY);`;
  const options = { encoding: 'utf8', env: {}, timeout: 60_000 };
  expect(execFileSync(process.execPath, ['--input-type=module', '-e', script], options)).toBe('1,2,3,4 1\n');
});
