// What each objective takes, and how output names it.
import type { Call } from '../shell/command.js';
import { refuseUnused } from '../shell/unused.js';
import type { OptimizeFlags } from '../commands/portfolio/settings.js';

export type Objective = Pick<OptimizeFlags, 'objective' | 'gamma'> &
  Partial<Pick<OptimizeFlags, 'cvarAversion' | 'cvarLevel'>>;

export function refuseOtherObjectives(call: Call<Required<Objective>>): void {
  const { objective } = call.settings;
  const when = `when \`objective\` is ${objective}`;
  if (objective !== 'mean-variance') refuseUnused(call, ['gamma'], when);
  if (objective !== 'mean-cvar') refuseUnused(call, ['cvarAversion'], when);
  if (!objective.endsWith('cvar')) refuseUnused(call, ['cvarLevel'], when);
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

export function describeObjective({ objective, gamma, cvarAversion, cvarLevel }: Objective): string {
  const parameters = [
    objective === 'mean-variance' && `gamma ${gamma}`,
    cvarAversion !== undefined && `CVaR aversion ${cvarAversion}`,
    cvarLevel !== undefined && `level ${cvarLevel}`,
  ].filter(Boolean);
  return parameters.length > 0 ? `${objective} (${parameters.join(', ')})` : objective;
}
