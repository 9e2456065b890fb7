import { checkFlat, fourierAngles, InputError, parseOptions, Random, sum } from '@factorlab/core';
import { compile, tf, type Program } from '@factorlab/tensor';
import type { z } from 'zod';
import { range } from '../vectors.js';
import { featureMaps, type FeatureMap } from './feature-maps.js';
import { randomFeatureSettings } from '../settings.js';

/** The relative rank tolerance for factor returns from float32 features: a judgement, near the cosine's error. */
export const FEATURE_PRECISION = 3e-6;

/**
 * One draw of random features S. Fewer features are the start of more, and none is scaled by their number.
 * S is never held whole: it is made a block of features and a slab of assets at a time.
 */
export class RandomFeatures {
  readonly #settings: z.output<typeof randomFeatureSettings>;
  readonly #map: FeatureMap;
  readonly #blocks: number;
  /** Blocks x angles x (characteristics + 1), in turns. */
  readonly #angles: Float32Array;
  /** Each feature's place among the blocks. */
  readonly #slots: Int32Array;
  #program?: Program<'exposures' | 'returns' | 'block' | 'loadings', 'factors' | 'weights'>;
  #slabs = 0;

  constructor(options: z.input<typeof randomFeatureSettings>) {
    const settings = (this.#settings = parseOptions(randomFeatureSettings, options));
    const map = (this.#map = featureMaps[settings.featureMap]);
    const width = settings.characteristics + 1;
    const { seed, draw, bandwidths } = settings;
    const random = new Random(seed, 'features', draw);
    const firstTurn = new Random(seed, 'bandwidth', draw).integer(bandwidths.length);
    this.#blocks = Math.ceil(settings.features / map.features);
    this.#angles = new Float32Array(this.#blocks * map.angles * width);
    for (let block = 0, at = 0; block < this.#blocks; block++) {
      const stds = map.bandwidths(bandwidths, firstTurn + block);
      const angles = fourierAngles(random, map.angles, settings.characteristics, stds);
      for (let i = 0; i < angles.length; i++) {
        this.#angles[at++] = map.phases || (i + 1) % width ? angles[i] / (2 * Math.PI) : 0;
      }
    }
    this.#slots = range(settings.features).map((p) => p - (p % map.features) + map.slot(p % map.features));
  }

  /**
   * One date's managed factors S'r / sqrt(N), and the weights S x / sqrt(N) for each of `loadings`.
   * `exposures` is characteristics x assets. Wait for one call before making the next.
   */
  async apply(exposures: Float32Array, returns: Float64Array, loadings: readonly Float64Array[] = []) {
    const { characteristics, portfolios } = this.#settings;
    const { features, slab, scale, offset } = this.#map;
    const [assets, slots] = [returns.length, this.#slots];
    checkFlat(returns, 'The returns');
    checkFlat(exposures, `The exposures, ${characteristics} x ${assets},`, characteristics * assets);
    for (const loading of loadings) checkFlat(loading, 'Each set of loadings', slots.length);
    if (assets === 0) throw new InputError('There are no assets.');
    if (loadings.length > portfolios) throw new InputError(`Raise \`portfolios\` to ${loadings.length}.`);
    const program = await this.#programFor(Math.ceil(assets / slab));
    const padded = this.#slabs * slab;

    const inputs = {
      // The last row stays at 1, and multiplies the phases.
      exposures: new Float32Array(padded * (characteristics + 1)).fill(1),
      returns: new Float32Array(padded),
      block: range(this.#blocks),
      loadings: new Float32Array(this.#blocks * features * Math.max(portfolios, 1)),
    };
    inputs.returns.set(returns);
    for (let j = 0; j < characteristics; j++) {
      inputs.exposures.set(exposures.subarray(j * assets, (j + 1) * assets), j * padded);
    }
    loadings.forEach((loading, k) => {
      for (let p = 0; p < slots.length; p++) {
        const block = Math.floor(p / features);
        inputs.loadings[slots[p] + (block * (portfolios - 1) + k) * features] = loading[p];
      }
    });
    const outputs = await program.run(inputs);

    const root = Math.sqrt(assets);
    const shift = offset * sum(returns);
    const factors = new Float32Array(slots.length);
    for (let p = 0; p < slots.length; p++) factors[p] = (scale * outputs.factors[slots[p]] + shift) / root;
    const weights = loadings.map((loading, k) => {
      const total = new Float64Array(assets).fill((offset / scale) * sum(loading));
      for (let at = k * padded; at < outputs.weights.length; at += portfolios * padded) {
        for (let i = 0; i < assets; i++) total[i] += outputs.weights[at + i];
      }
      return Float32Array.from(total, (value) => (scale * value) / root);
    });
    return { factors, weights };
  }

  async dispose(): Promise<void> {
    await this.#program?.dispose();
  }

  /** Shapes are fixed, so a program is kept while it is large enough, and not much too large. Padding earns 0. */
  async #programFor(slabs: number) {
    if (this.#program && slabs <= this.#slabs && slabs >= 0.9 * this.#slabs - 1) return this.#program;
    await this.dispose();
    const map = this.#map;
    const { portfolios, characteristics, engine, device, threads } = this.#settings;
    const width = characteristics + 1;
    this.#slabs = slabs;
    return (this.#program = await compile(
      {
        inputs: { exposures: [width, slabs * map.slab], returns: [1, slabs * map.slab] },
        rows: { block: { indices: [] }, loadings: [Math.max(portfolios, 1), map.features] },
        count: this.#blocks,
      },
      (inputs) => {
        const blocks = inputs.block.size;
        const table = tf.tensor(this.#angles, [this.#blocks, map.angles, width]);
        const angles = tf.reshape(tf.gather(table, inputs.block), [-1, width]);
        const loadings = portfolios > 0 ? tf.split(inputs.loadings, portfolios, 1) : [];
        const returns = tf.split(inputs.returns, slabs, 1);
        const results = tf.split(inputs.exposures, slabs, 1).map((exposures, s) => {
          const turns = tf.reshape(tf.matMul(angles, exposures), [blocks, map.angles, -1]);
          const parts = map.apply({ turns, returns: returns[s], loadings });
          // Joining a slab's results makes the engine finish with its features while they are in cache.
          const lengths = parts.map(({ shape }) => shape[1]!);
          return portfolios > 0 ? tf.split(tf.concat(parts, 1), lengths, 1) : parts;
        });
        const weights = loadings.flatMap((_, k) => results.map((result) => result[k + 1]));
        return {
          factors: results.map(([factors]) => factors).reduce((total, part) => tf.add(total, part)),
          weights: portfolios > 0 ? tf.concat(weights, 1) : tf.zeros([blocks, 1]),
        };
      },
      { engine, device, threads },
    ));
  }
}
