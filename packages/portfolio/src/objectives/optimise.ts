import { parseSettings } from '@factorlab/core';
import type { z } from 'zod';
import type { Constraints } from '../problem/problem.js';
import { meanCvar, minCvar, type CvarPortfolio, type Outcomes } from './cvar.js';
import { meanVariance, minVariance, type VariancePortfolio } from './mean-variance.js';
import type { Moments } from '../problem/check-moments.js';
import { optimiserSettings } from '../settings.js';
import { maxSharpe } from './max-sharpe.js';

export type OptimiserOptions = z.input<typeof optimiserSettings> & Constraints;

const optimisers = {
  'mean-variance': meanVariance,
  'min-variance': minVariance,
  'max-sharpe': maxSharpe,
  'mean-cvar': meanCvar,
  'min-cvar': minCvar,
};

/** Runs the optimiser that `objective` names. */
export async function optimise(
  distribution: Moments & Outcomes,
  options: OptimiserOptions = {},
): Promise<VariancePortfolio | CvarPortfolio> {
  return optimisers[parseSettings(optimiserSettings, options).objective](distribution, options);
}
