// Ridge forecasts that walk forward through time, over a grid of feature counts, penalties and intercepts.
import { setImmediate } from 'node:timers/promises';
import { dot, fourierAngles, matVec, type Random } from '@factorlab/core';
import type { GramKernel } from './gram-kernel.js';
import { exactSmoother, type RidgeSmoother } from './ridge-smoother.js';

/** One model on the grid. Its penalty on X'X is `shrinkage` times the first window's length. */
export interface Variant {
  features: number;
  shrinkage: number;
  intercept: boolean;
}

export interface Walk {
  /** Rows x inputs. Row t was known before `target[t]`, and its last input is the constant 1. */
  x: Float64Array;
  target: Float64Array;
  window: number;
  expanding: boolean;
  /** In order of features, then of shrinkage, so that neighbours share their work. */
  variants: readonly Variant[];
  /** Without these, the features are the inputs themselves. */
  angles?: Float64Array;
  gramKernel?: GramKernel;
  /** Other targets, to be forecast by the variant at position `of`. */
  placebos?: { of: number; targets: readonly Float64Array[] };
  signal?: AbortSignal;
}

/** Sines and cosines of `bandwidth` w'x, in pairs, each as a row of frequencies and then the phase of a sine. */
export function pairedAngles(random: Random, count: number, predictors: number, bandwidth: number) {
  const width = predictors + 1;
  const drawn = fourierAngles(random, count / 2, predictors, [bandwidth]);
  const angles = new Float64Array(count * width);
  for (let p = 0; p < count; p++) {
    const from = Math.floor(p / 2) * width;
    for (let j = 0; j < predictors; j++) angles[p * width + j] = drawn[from + j];
    angles[p * width + predictors] = (p % 2) * (Math.PI / 2);
  }
  return angles;
}

/** A judgement: from here the kernel takes most of the time, and a draw's own noise dwarfs float32's. */
export const isWide = (features: number, window: number) => features >= Math.max(500, 4 * window);

/** Makes float64 weights for windows in rising order, and keeps only the rows of features that they still need. */
function exactWindows({ x, target, window, expanding, angles }: Walk, count: number) {
  const width = x.length / target.length;
  const kept = new Map<number, Float64Array>();
  const featuresAt = (t: number) => {
    const inputs = x.subarray(t * width, (t + 1) * width);
    if (!angles) return inputs;
    if (!kept.has(t)) kept.set(t, matVec(angles.subarray(0, count * width), inputs).map(Math.sin));
    return kept.get(t)!;
  };
  return (t: number) => {
    const start = expanding ? 0 : t - window;
    for (const row of kept.keys()) if (row < start) kept.delete(row);
    const rows: Float64Array[] = [];
    for (let row = start; row <= t; row++) rows.push(featuresAt(row));
    return exactSmoother(rows, count);
  };
}

/** Each variant's forecast of each row from `window` on, and the same for the placebos. */
export async function walkForward(walk: Walk) {
  const { x, target, window, variants, angles, gramKernel, placebos } = walk;
  const blank = () => new Float64Array(target.length - window);
  const result = { forecasts: variants.map(blank), placebos: placebos?.targets.map(blank) ?? [] };
  const groups = [...new Set(variants.map(({ features }) => features))].map((count) => ({
    count,
    exactAt: exactWindows(walk, count),
    members: [...variants.keys()].filter((v) => variants[v].features === count),
  }));

  function record(t: number, members: number[], smoother: RidgeSmoother): void {
    for (const v of members) {
      const weights = smoother(variants[v].shrinkage * window, variants[v].intercept);
      const apply = (y: Float64Array) => dot(weights, y, weights.length, 0, t - weights.length);
      result.forecasts[v][t - window] = apply(target);
      if (v === placebos?.of) placebos.targets.forEach((y, i) => (result.placebos[i][t - window] = apply(y)));
    }
  }

  const span = gramKernel?.span ?? 100;
  for (let first = window; first < target.length; first += span) {
    await setImmediate();
    walk.signal?.throwIfAborted();
    gramKernel?.reset(x.subarray((first - window) * (x.length / target.length)));
    for (const { count, exactAt, members } of groups) {
      const wide = angles && gramKernel && isWide(count, window);
      if (wide) await gramKernel.extend(angles, count);
      for (let t = first; t < Math.min(first + span, target.length); t++) {
        const quick = wide ? gramKernel.smoother(t - first) : undefined;
        let exact: RidgeSmoother | undefined;
        record(t, members, (...model) => quick?.(...model) ?? (exact ??= exactAt(t))(...model));
      }
    }
  }
  return result;
}
