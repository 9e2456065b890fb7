import type { Architecture } from './models/network.js';
import type { OptimiserState } from './training/optimiser.js';
import type { TrainSettings } from './settings.js';

/** The network sees (return - centre) / spread. */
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

export interface DiffusionModel {
  settings: TrainSettings;
  architecture: Architecture;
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

/** The assets of an implicit factor model. A transformer takes any. */
export function fixedIds({ architecture }: DiffusionModel): string[] | undefined {
  return architecture.denoiser === 'implicit' ? architecture.ids : undefined;
}

/** The length of each characteristic's weight vector in the first layer. At 0, the model ignores it. */
export function factorImportance({ characteristics, architecture: { width }, weights }: DiffusionModel) {
  return characteristics.map((name, i) => ({
    name,
    weight: Math.hypot(...weights.subarray(i * width, (i + 1) * width)),
  }));
}
