import { fromScenarios, mean, Random } from '@factorlab/core';
import { tf } from '@factorlab/tensor';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { antitheticStratifiedNoise } from '../src/sampling/antithetic-noise.js';
import { reverseProcess } from '../src/sampling/loop.js';
import { makeSchedule, logSnrTimesteps, PREDICTION_TYPES } from '../src/schedulers/noise-schedule.js';
import { planSampling, resolveSampling, resolveTraining } from '../src/settings.js';

const ASSETS = 4;
const ids = ['a', 'b', 'c', 'd'];
const MEANS = [0.3, -0.2, 0, 1];

/** The exact denoiser of r = MEANS + a common normal shock with sd 2 + own shocks with sd 0.7. */
const gaussian = ({ alpha, sigma }) => ({
  tokens: ASSETS,
  conditioning(t) {
    const gain = (variance) => [(alpha[t] * variance) / (alpha[t] ** 2 * variance + sigma[t] ** 2)];
    return {
      centre: MEANS.map((value) => alpha[t] * value),
      own: gain(0.49),
      common: gain(0.49 + 4 * ASSETS),
    };
  },
  predictX0(x, { centre, own, common }) {
    const centred = tf.sub(x, centre);
    const level = tf.div(tf.sum(centred, 1, true), ASSETS);
    return tf.add(MEANS, tf.add(tf.mul(common, level), tf.mul(own, tf.sub(centred, level))));
  },
});

/** The exact denoiser of a multivariate Student t with 8 degrees of freedom, by quadrature over its variance w. */
const student = ({ alpha, sigma }) => ({
  tokens: ASSETS,
  conditioning(t) {
    const nodes = Array.from({ length: 24 }, (_, j) => Math.exp(-2.5 + 0.35 * j));
    const variances = nodes.map((w) => alpha[t] ** 2 * w + sigma[t] ** 2);
    return {
      variances,
      gains: nodes.map((w, j) => (alpha[t] * w) / variances[j]),
      logOdds: nodes.map((w, j) => -4 * Math.log(w) - 4 / w - (ASSETS / 2) * Math.log(variances[j])),
    };
  },
  predictX0(x, { variances, gains, logOdds }) {
    const chances = tf.softmax(tf.sub(logOdds, tf.div(tf.sum(tf.square(x), 1, true), tf.mul(variances, 2))));
    return tf.mul(x, tf.sum(tf.mul(chances, gains), 1, true));
  },
});

async function draw(denoiser, sampler, scheduleName, noise) {
  const schedule = makeSchedule(scheduleName);
  const { steps } = planSampling(resolveSampling({ sampler }), resolveTraining({}), ASSETS);
  return fromScenarios(
    ids,
    await reverseProcess(denoiser(schedule), noise, {
      sampler,
      steps,
      schedule,
      dataStd: 1,
      random: new Random(2),
    }),
  );
}

describe.each(
  ['adams', 'ancestral', 'ddim', 'dpm-solver'].flatMap((sampler) => [
    [sampler, 'linear'],
    [sampler, 'cosine'],
  ]),
)('%s on the %s schedule', (sampler, schedule) => {
  const noise = () => antitheticStratifiedNoise(new Random(1), 4000, ASSETS);
  // The ancestral sampler's fresh noise undoes the balance, and leaves the error of 4,000 independent draws.
  const slack = sampler === 'ancestral' ? 2 : 1;

  test('recovers the moments of a normal distribution', async () => {
    const { mean, covariance } = await draw(gaussian, sampler, schedule, noise());
    mean.forEach((value, i) => expect(Math.abs(value - MEANS[i])).toBeLessThan(0.04 * slack));
    covariance.forEach((value, at) => {
      expect(Math.abs(value / (at % 5 === 0 ? 4.49 : 4) - 1)).toBeLessThan(0.05 * slack);
    });
    const ofSpread = covariance[0] + covariance[5] - 2 * covariance[1];
    expect(Math.abs(ofSpread / 0.98 - 1)).toBeLessThan(0.05 * slack);
  });

  test('recovers the variance and the tails of a Student t', async () => {
    const { scenarios } = await draw(student, sampler, schedule, noise());
    expect(Math.abs(mean(scenarios))).toBeLessThan(0.03);
    expect(Math.abs(mean(scenarios.map((x) => x * x)) / (8 / 6) - 1)).toBeLessThan(0.05 * slack);
    // 3.355 is the tabulated two-sided 1% point. A normal of the same variance has 0.37% beyond it.
    expect(Math.abs(mean(scenarios.map((x) => Number(Math.abs(x) > 3.355))) - 0.01)).toBeLessThan(0.003);
  });
});

/** What a sampler makes of a starting noise of 1, for independent normal returns. The answer is each one's deviation. */
async function deviationsFound(deviations, assets, config) {
  const schedule = makeSchedule('linear');
  const variances = Array.from({ length: assets }, (_, i) => deviations[i % deviations.length] ** 2);
  const denoiser = {
    tokens: assets,
    conditioning: (t) => ({
      gains: variances.map(
        (v) => (schedule.alpha[t] * v) / (schedule.alpha[t] ** 2 * v + schedule.sigma[t] ** 2),
      ),
    }),
    predictX0: (x, { gains }) => tf.mul(x, gains),
  };
  const found = await reverseProcess(denoiser, new Float64Array(assets).fill(1), {
    schedule,
    dataStd: 1,
    ...config,
  });
  return deviations.map((deviation, i) => found[i] / deviation);
}

test.each([
  [25, [0.3, 0.5, 1, 5]],
  [200, [0.3, 0.5, 1, 3, 9]],
  [600, [0.3, 0.5, 1, 3, 14]],
  [3000, [0.3, 0.5, 1, 3, 9, 27]],
])('with %i assets, the default finds own risks and the market to 2%', async (assets, deviations) => {
  const plan = planSampling(resolveSampling({}), resolveTraining({}), assets);
  for (const ratio of await deviationsFound(deviations, assets, plan)) {
    expect(Math.abs(ratio - 1)).toBeLessThan(0.02);
  }
});

test.each([40, 300, 1000])('%i Adams passes converge', async (steps) => {
  for (const ratio of await deviationsFound([0.3, 1, 5], 3, { sampler: 'adams', steps })) {
    expect(Math.abs(ratio - 1)).toBeLessThan(1e-3);
  }
});

test('unscaled returns are sampled down to their own size', async () => {
  const config = { sampler: 'dpm-solver', steps: 16, dataStd: 0.1 };
  for (const ratio of await deviationsFound([0.05, 0.1, 0.8], 3, config)) {
    expect(Math.abs(ratio - 1)).toBeLessThan(0.03);
  }
});

test('a model that predicts noise, or unscaled returns, is not given to Adams unasked', () => {
  const chosen = (training) => planSampling(resolveSampling({}), resolveTraining(training), ASSETS).sampler;
  expect([{}, { target: 'noise' }, { scaleReturns: false }].map(chosen)).toEqual([
    'adams',
    'dpm-solver',
    'dpm-solver',
  ]);
});

test('the linear schedule ends at the signal of the DDPM paper', () => {
  expect(makeSchedule('linear').alpha[999] ** 2).toBeCloseTo(4.0358e-5, 8);
});

test('any number of steps visits that many timesteps, from the noisiest down', () => {
  fc.assert(
    fc.property(fc.constantFrom('linear', 'cosine'), fc.integer({ min: 1, max: 1000 }), (name, count) => {
      const timesteps = logSnrTimesteps(makeSchedule(name), count, 1);
      expect([timesteps.length, timesteps[0]]).toEqual([count, 999]);
      expect(timesteps.every((t, i) => t >= 0 && (i === 0 || t < timesteps[i - 1]))).toBe(true);
    }),
    { seed: 1 },
  );
});

test.each(Object.entries(PREDICTION_TYPES))(
  'an exact prediction of %s implies the return',
  (_, { target, predictX0 }) => {
    expect(predictX0(0.6, 0.8, 0.6 * 2 + 0.8 * -1, target(0.6, 0.8, 2, -1))).toBeCloseTo(2, 12);
  },
);

test('balanced noise has mean 0 and a covariance far closer to the identity than independent noise', () => {
  const [assets, names] = [100, Array.from({ length: 100 }, (_, i) => String(i))];
  const distance = ({ covariance }) =>
    Math.sqrt(mean(covariance.map((x, at) => (x - Number(at % (assets + 1) === 0)) ** 2)));
  for (const draws of [200, 350]) {
    const balanced = fromScenarios(names, antitheticStratifiedNoise(new Random(3), draws, assets));
    expect(Math.max(...balanced.mean.map(Math.abs))).toBeLessThan(1e-15);
    expect(distance(balanced)).toBeLessThan(
      distance(fromScenarios(names, new Random(3).normals(draws * assets))) / 3,
    );
  }
});
