// Which parameters each objective takes.
import type { optimiserSettings } from '@factorlab/portfolio/settings';
import type { z } from 'zod';
import { unusedIf, type Unused } from '../runs/unused.js';

type Settings = z.output<typeof optimiserSettings>;

export type Objective = Pick<Settings, 'objective' | 'gamma'> &
  Partial<Pick<Settings, 'cvarAversion' | 'cvarLevel'>>;

export function unusedByObjective({ objective }: Pick<Settings, 'objective'>): Unused {
  const when = `when \`objective\` is ${objective}`;
  return {
    ...unusedIf(objective !== 'mean-variance', ['gamma'], when),
    ...unusedIf(objective !== 'mean-cvar', ['cvarAversion'], when),
    ...unusedIf(true, [objective.endsWith('cvar') ? 'solver' : 'cvarLevel'], when),
  };
}

/** The objective and those of its parameters that it uses, for a summary. */
export function objectiveOf({ objective, gamma, cvarAversion, cvarLevel }: Objective): Objective {
  return {
    objective,
    gamma,
    ...(objective === 'mean-cvar' && { cvarAversion }),
    ...(objective.endsWith('cvar') && { cvarLevel }),
  };
}
