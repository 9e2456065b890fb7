import { Random, sum } from '@factorlab/core';
import { repeat } from '@factorlab/tensor';
import { expect, test } from 'vitest';
import { OPTIMISER_PARTS } from '../src/model.js';
import { layoutOf } from '../src/models/parameters.js';
import { ratesAt, resized, updater } from '../src/training/optimiser.js';
import { resolveTraining } from '../src/settings.js';

const [WIDTH, FACTORS, MONTHS] = [8, 5, 40];

test.each([
  ['one shard', 1001],
  ['several shards', 250_001],
])('a step over %s is AdamW, clipped, then group sparsity, then the average', async (_, length) => {
  const settings = resolveTraining({ learningRate: 0.1, anneal: false });
  const normals = (label) => Float32Array.from(new Random(1, label).normals(length), (z) => 0.1 * z);
  const old = Object.fromEntries(OPTIMISER_PARTS.map((part) => [part, normals(part)]));
  old.variance = old.variance.map((z) => 0.01 + z * z);
  const gradient = normals('gradient');

  // The layout moves the characteristics to the front. The last 7 weights get no decay.
  const declared = {
    other: { shape: [length - FACTORS * WIDTH - 7] },
    first: { shape: [FACTORS, WIDTH], group: 'characteristics' },
    gain: { shape: [7], group: 'noDecay' },
  };
  const { stages, constants, size } = updater(layoutOf(Object.entries(declared), FACTORS), settings, MONTHS);
  const loop = await repeat(stages, { carry: OPTIMISER_PARTS }, { device: 'cpu', threads: 2 });
  const padded = new Float32Array(size);
  padded.set(gradient);
  const step = { ...constants, gradient: padded, rates: ratesAt(3, 10, settings) };
  const found = resized(await loop.run(resized(old, size), [step]), length);
  await loop.dispose();

  const norm = Math.sqrt(sum(gradient.map((g) => g * g)));
  const weights = Float64Array.from(old.weights, (weight, i) => {
    const momentum = (0.9 * old.momentum[i] + (0.1 * gradient[i]) / norm) / (1 - 0.9 ** 3);
    const variance = (0.999 * old.variance[i] + 0.001 * (gradient[i] / norm) ** 2) / (1 - 0.999 ** 3);
    return weight * (i < length - 7 ? 1 - 0.1 * 0.01 : 1) - (0.1 * momentum) / Math.sqrt(variance);
  });
  const s = 0.35 * Math.sqrt((2 * Math.log(FACTORS + 1) * 16) / MONTHS);
  const amount = (s / Math.hypot(1, s)) * 0.1 * Math.sqrt(WIDTH);
  for (let factor = 0; factor < FACTORS; factor++) {
    const vector = weights.subarray(factor * WIDTH, (factor + 1) * WIDTH);
    const kept = Math.max(0, 1 - amount / Math.hypot(...vector));
    vector.set(vector.map((weight) => kept * weight));
  }
  const average = weights.map((weight, i) => 0.25 * old.average[i] + 0.75 * weight);

  const distance = (a, b) => a.reduce((most, value, i) => Math.max(most, Math.abs(value - b[i])), 0);
  expect(distance(found.weights, weights)).toBeLessThan(1e-6);
  expect(distance(found.average, average)).toBeLessThan(1e-6);
});
