import { InputError, parseOptions, pickSettings } from '@factorlab/core';
import { meanCvar, minCvar, type CvarPortfolio, type Outcomes } from './cvar.js';
import { meanVariance, minVariance, type VariancePortfolio } from './mean-variance.js';
import type { Moments } from '../problem/check-moments.js';
import { optionSchemas, type OptionsOf } from '../settings.js';
import { maxSharpe } from './max-sharpe.js';

export type OptimiserOptions = OptionsOf<'optimise'>;

const optimisers = {
  'mean-variance': [meanVariance, optionSchemas.meanVariance],
  'min-variance': [minVariance, optionSchemas.minVariance],
  'max-sharpe': [maxSharpe, optionSchemas.maxSharpe],
  'mean-cvar': [meanCvar, optionSchemas.meanCvar],
  'min-cvar': [minCvar, optionSchemas.minCvar],
} as const;

export function checkSolver({ objective, solver }: Pick<OptimiserOptions, 'objective' | 'solver'>): void {
  if (solver !== 'quadprog' || !objective?.endsWith('cvar')) return;
  throw new InputError(
    `\`solver\` quadprog is for the variance objectives, and ${objective} is a linear program. Leave out \`solver\`, or change \`objective\`.`,
  );
}

/** Runs the optimiser that `objective` names. */
export async function optimise(
  distribution: Moments & Outcomes,
  options: OptimiserOptions = {},
): Promise<VariancePortfolio | CvarPortfolio> {
  const settings = parseOptions(optionSchemas.optimise, options);
  checkSolver(settings);
  const [optimiser, schema] = optimisers[settings.objective];
  return optimiser(distribution, pickSettings(schema, settings));
}
