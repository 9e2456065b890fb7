// What can be checked of CUDA without a GPU: that its graph holds only operators that it has, and is right.
import { Random } from '@factorlab/core';
import { expect, test, vi } from 'vitest';
import { stepOf } from '../src/backends/microbatch.js';
import { ancestors } from '../src/trace/graph.js';
import { attention, gelu, layerNorm, linear, repeat, stage, tf } from '../src/index.js';
import { kernels } from '../src/trace/kernels.js';
import { loadRuntime } from '../src/backends/onnx-cpu/session.js';
import { encodeModel, namer } from '../src/trace/onnx.js';
import { portName, unroll } from '../src/backends/onnx-gpu/unroll.js';
import { decompositions } from '../src/trace/decompositions.js';
import { differentiated, operations } from './operations.js';
import { buildStepGraph } from '../src/stage.js';

/**
 * Operators with a float32 CUDA kernel at opset 20, from Microsoft's list (MIT licence) at
 * https://github.com/microsoft/onnxruntime/blob/008eeb96a1e2e8d5c23519a81a837f52b54d384b/docs/OperatorKernels.md
 * This is the part of it that a dense network might use. That revision is older than the pinned release, 1.31.1.
 * The CUDA provider of 1.30.0 still registers every one.
 */
const CUDA_KERNELS = `
  Abs Add ArgMax ArgMin Cast Ceil Clip Concat Cos CumSum Div Einsum Elu Equal Erf Exp Expand Flatten Floor Gather
  GatherElements GatherND Gelu Gemm Greater GreaterOrEqual Identity IsInf IsNaN LayerNormalization LeakyRelu Less
  LessOrEqual Log LogSoftmax MatMul Max Min Mod Mul Neg Pow Range Reciprocal ReduceL1 ReduceL2 ReduceMean
  ReduceProd ReduceSum ReduceSumSquare Relu Reshape Round ScatterElements ScatterND Selu Shape Sigmoid Sign Sin Slice
  Softmax Softplus Softsign Split Sqrt Squeeze Sub Sum Tanh Tile TopK Transpose Trilu Unsqueeze Where
  com.microsoft.FastGelu com.microsoft.FusedMatMul com.microsoft.MultiHeadAttention com.microsoft.QuickGelu
`.match(/\S+/g);

const normals = (label, count) => Float32Array.from(new Random(1, label).normals(count));
const table = normals('table', 5 * 32);

const everything = stage(
  { inputs: { w: [8, 8] }, rows: { pick: { indices: [] } }, count: 7, combine: 'sum' },
  ({ w, pick }) => {
    const x = tf.gather(tf.tensor(table, [5, 4, 8]), pick);
    const network = (weight) => {
      const h = layerNorm(linear(x, weight, tf.fill([8], 0.1)));
      return tf.sum(gelu(attention(h, h, h, 2)));
    };
    const mixed = tf.sum(tf.tanh(x), [0, 2]);
    return { gradient: tf.grad(network)(w), mixed: tf.expandDims(tf.slice(mixed, 1, 3)) };
  },
);
const descend = stage({ inputs: { w: [8, 8], gradient: [8, 8] } }, ({ w, gradient }) => ({
  w: tf.sub(w, tf.mul(gradient, 0.001)),
}));
const work = buildStepGraph([everything, descend], ['w'], ['mixed']);

test('every operator that can be recorded has a CUDA kernel', () => {
  const calls = vi.spyOn(tf.engine(), 'runKernel');
  const graphs = Object.values(operations).map((operation) =>
    buildStepGraph([stage({ inputs: operation[0] }, differentiated(operation).compute)]),
  );
  const outputs = [work, ...graphs].flatMap((graph) =>
    Object.values(unroll(graph, stepOf(graph), 2, 'cuda').outputs),
  );
  const used = new Set(calls.mock.calls.map(([name]) => name));
  expect(
    Object.keys({ ...kernels, ...decompositions }).filter((name) => !used.has(name)),
    'kernels to add to this test',
  ).toEqual([]);

  const emitted = new Set(ancestors(outputs).flatMap(({ source }) => source?.op ?? []));
  expect(emitted).toContain('ReduceSum');
  expect([...emitted].filter((op) => !CUDA_KERNELS.includes(op))).toEqual([]);
});

test("CUDA's graph of many steps, in uneven batches, holds its table once and gives the CPU's answer", async () => {
  vi.stubEnv('FACTORLAB_DEVICE_MIB', '0.03');
  const { inputs, outputs } = unroll(work, stepOf(work), 3, 'cuda');
  const values = ancestors(Object.values(outputs));
  expect(values.filter(({ data }) => data === table)).toHaveLength(1);
  expect(values.filter(({ source }) => source?.op === 'Gather').length).toBeGreaterThan(3);

  const w = normals('w', 64);
  const steps = [0, 1, 2].map((i) => ({ pick: Int32Array.from({ length: 7 }, (_, row) => (i * row) % 5) }));
  const [ort, nameOf] = [await loadRuntime(), namer()];
  const model = encodeModel(Object.values(inputs), Object.values(outputs), nameOf);
  const session = await ort.InferenceSession.create(model, { graphOptimizationLevel: 'basic' });
  const feeds = { [nameOf(inputs[portName(-1, 'w')])]: new ort.Tensor(w, [8, 8]) };
  steps.forEach(({ pick }, i) => (feeds[nameOf(inputs[portName(i, 'pick')])] = new ort.Tensor(pick)));
  const results = await session.run(feeds);

  const loop = await repeat(work.stages, { carry: ['w'], report: ['mixed'] }, { device: 'cpu' });
  const reports = [];
  const last = await loop.run({ w }, steps, (more) => reports.push(...more));
  await Promise.all([loop.dispose(), session.release()]);
  const close = (expected, digits) => Array.from(expected, (value) => expect.closeTo(value, digits));
  expect([...results[nameOf(outputs[portName(-1, 'w')])].data]).toEqual(close(last.w, 5));
  expect([...results[nameOf(outputs[portName(2, 'mixed')])].data]).toEqual(close(reports[2].mixed, 2));
});
