import { networkOf, type NetworkSpec } from './models/network.js';
import { splitWeights } from './models/parameters.js';
import type { ModelSettings } from './settings.js';

/** The stored names of the weights, Adam's `expAvg` and `expAvgSq`, and the weights' moving average (EMA). */
export const OPTIMISER_PARTS = ['weights', 'momentum', 'variance', 'average'] as const;

/** Flat arrays, each with one entry for every weight. */
export type OptimiserState = Record<(typeof OPTIMISER_PARTS)[number], Float32Array>;

/** The network sees (return - centre) / spread. These are the stored names of the mean and the std. */
export interface Scaling {
  centre: number;
  spread: number;
}

/** Mean losses since the previous point. The held-out loss is that of the averaged weights. */
export interface LossPoint {
  step: number;
  training: number;
  heldOut?: number;
}

export interface DiffusionModel extends NetworkSpec {
  settings: ModelSettings;
  /** The characteristics that it is conditioned on, in order. */
  characteristics: string[];
  scaling: Scaling;
  /** What it saw, held-out months included. */
  training: {
    /** The dates of the first and last returns. */
    from: string;
    to: string;
    periods: number;
    periodsPerYear: number;
    /** The most assets on a date. */
    assets: number;
    returns?: 'total' | 'excess';
    dataHash: string;
    /** The characteristics that no asset had on some date in the last year of training. */
    mayBeEmpty?: string[];
  };
  /** Optimiser steps taken, and the step at which `weights` were kept. */
  stepsRun: number;
  bestStep: number;
  losses: LossPoint[];
  weights: Float32Array;
  /** Present while training is unfinished. */
  optimiser?: OptimiserState;
}

/** The assets of an implicit factor model. Other denoisers take any. */
export function fixedIds({ architecture }: DiffusionModel): string[] | undefined {
  return 'ids' in architecture ? architecture.ids : undefined;
}

/** The norm of each row of the parameter in the group `characteristics`. With no such parameter, the list is empty. */
export function factorImportance(model: DiffusionModel): { name: string; weight: number }[] {
  const { layout } = networkOf(model);
  const parameter = layout.find(({ group }) => group === 'characteristics');
  if (!parameter) return [];
  const rows = splitWeights(layout, model.weights)[parameter.name];
  const length = parameter.size / parameter.shape[0];
  return model.characteristics.map((name, i) => ({
    name,
    weight: Math.hypot(...rows.subarray(i * length, (i + 1) * length)),
  }));
}
