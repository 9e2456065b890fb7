import { execFileSync } from 'node:child_process';
import { Random } from '@factorlab/core';
import '@tensorflow/tfjs-backend-cpu';
import { describe, expect, test } from 'vitest';
import { attention, compile, gelu, layerNorm, linear, silu, tf } from '../src/index.js';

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

const tokens = [2, 5, 8];
const padding = () => tf.tensor([1, 1, 1, 0, 0, 1, 1, 1, 1, 1], [2, 5]);
const functions = {
  linear: [{ x: tokens, w: [8, 3], b: [3] }, ({ x, w, b }) => linear(x, w, b)],
  layerNorm: [{ x: tokens }, ({ x }) => layerNorm(x)],
  gelu: [{ x: tokens }, ({ x }) => gelu(x)],
  silu: [{ x: tokens }, ({ x }) => silu(x)],
  attention: [{ q: tokens, k: tokens, v: tokens }, ({ q, k, v }) => attention(q, k, v, 2)],
  'padded attention': [
    { q: tokens, k: tokens, v: tokens },
    ({ q, k, v }) => attention(q, k, v, 2, padding()),
  ],
  broadcasts: [
    { x: tokens, y: [2, 1, 8], z: [5, 1] },
    ({ x, y, z }) => tf.div(tf.mul(x, y), tf.sqrt(tf.add(tf.square(z), 1))),
  ],
  'splits and joins': [{ x: tokens }, ({ x }) => tf.concat(tf.split(x, [3, 5], -1).toReversed(), -1)],
  waves: [{ x: tokens }, ({ x }) => tf.add(tf.sin(x), tf.mul(tf.cos(x), tf.tanh(tf.exp(x))))],
  'a product with a row added': [
    { x: [4, 3], w: [3, 4], b: [4, 1] },
    ({ x, w, b }) => tf.add(tf.matMul(x, w), b),
  ],
};

describe.each(Object.entries(functions))('%s', (_, [shapes, f]) => {
  const names = Object.keys(shapes);
  const values = draw(shapes);
  const loss = (inputs) => {
    const y = f(inputs);
    return tf.sum(tf.mul(y, tf.tensor(draw({ y: y.shape }).y, y.shape)));
  };
  const withGradients = (inputs) => {
    const named = (...list) => Object.fromEntries(names.map((name, i) => [name, list[i]]));
    const gradients = tf.grads((...list) => loss(named(...list)))(names.map((name) => inputs[name]));
    return { value: f(inputs), ...named(...gradients) };
  };

  test('the recording agrees with eager TensorFlow.js', async () => {
    const actual = await recorded({ inputs: shapes }, withGradients, values);
    const expected = eager(shapes, withGradients, values);
    for (const name of ['value', ...names]) expectClose(actual[name], expected[name].dataSync(), 1e-5);
  });

  test('gradients agree with finite differences', async () => {
    const gradients = await recorded({ inputs: shapes }, withGradients, values);
    for (const name of names) {
      const moved = (i, by) =>
        eager(shapes, loss, { ...values, [name]: values[name].with(i, values[name][i] + by) }).dataSync()[0];
      const slopes = values[name].map((_, i) => (moved(i, 0.005) - moved(i, -0.005)) / 0.01);
      expectClose(gradients[name], slopes, 5e-3);
    }
  });
});

test('GELU and layer norm match values worked by hand', async () => {
  const compute = ({ x }) => ({ activated: gelu(x), normalised: layerNorm(x) });
  const { activated, normalised } = await recorded({ inputs: { x: [1, 3] } }, compute, { x: [-1, 0, 1] });
  expectClose(activated, [-0.158808, 0, 0.841192], 1e-6);
  expectClose(normalised, [-Math.sqrt(1.5), 0, Math.sqrt(1.5)], 1e-5);
});

test.each([[0], [1], [-1], [[0, 1]], [[0, 2]], [[1, 2]], [null]])('sums over axis %j', async (axis) => {
  const shapes = { x: tokens };
  const compute = ({ x }) => ({ total: tf.sum(x, axis) });
  const { total } = await recorded({ inputs: shapes }, compute, draw(shapes));
  expectClose(total, eager(shapes, compute, draw(shapes)).total.dataSync(), 1e-5);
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
  await expect(recorded({ inputs }, ({ x }) => ({ x }), { x: [1] })).rejects.toThrow(
    /"x" must hold 2 numbers/,
  );
  await expect(compile({ inputs }, ({ x }) => ({ y: tf.erf(x) }))).rejects.toThrow(/Erf/);
  await expect(compile({ rows: inputs, count: 4 }, ({ x }) => ({ y: tf.sum(x) }))).rejects.toThrow(/stacked/);
  await expect(compile({ inputs }, ({ x }) => ({ x }), { device: 'abacus' })).rejects.toThrow(/`device`/);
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
