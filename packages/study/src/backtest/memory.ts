// What portfolio studies need at their peak. The constants come from measured runs.
import { availableParallelism } from 'node:os';
import { sum, type Panel } from '@factorlab/core';
import { formationDates } from '@factorlab/portfolio';
import { PROCESS_BYTES, requireBytes } from '../memory.js';
import type { BacktestStudySettings } from './settings.js';

type Solving = Pick<BacktestStudySettings, 'objective' | 'cvarLevel'>;

/** A covariance with its copies and its factor, and the scenarios with theirs. HiGHS holds those near the tail again. */
function solveBytes(assets: number, scenarios: number, { objective, cvarLevel }: Solving): number {
  const perReturn = objective.endsWith('cvar') ? 80 + 800 * (1 - cvarLevel) : 48;
  return 24 * assets ** 2 + perReturn * assets * scenarios;
}

export function requireOptimizeMemory(
  assets: number,
  scenarios: number,
  settings: Solving & { frontier?: number },
): void {
  requireBytes(
    { buffers: solveBytes(assets, scenarios, settings), heap: 30 * assets * (settings.frontier ?? 0) },
    `Optimising ${assets} assets`,
    `Give fewer assets${scenarios > 0 ? ' or scenarios' : ''}${settings.frontier ? ', or lower `frontier`' : ''}.`,
  );
}

export function requireBacktestMemory(
  panel: Panel,
  strategies: readonly string[],
  settings: BacktestStudySettings & { threads?: number },
): void {
  const formed = formationDates(panel, { from: settings.from, to: settings.to });
  const counts = formed.map((t) => panel.sections[t].members.length);
  const assets = counts.reduce((most, count) => Math.max(most, count));
  const history = Math.min(panel.dates.length, settings.expanding ? Infinity : settings.window);
  const scenarios = Math.max(history, settings.draws ?? 0);
  const solving = strategies.filter((name) => !name.endsWith('-weight')).length;
  // A long-only optimum seldom holds more assets than there are scenarios, unless its bounds make it.
  const most = settings.minWeight === 0 ? Math.max(scenarios, 1 / (settings.maxWeight || 1)) : assets;
  const weights =
    (strategies.length - solving) * sum(counts) + solving * sum(counts.map((count) => Math.min(count, most)));

  // An estimator makes covariances of its own on the way.
  const solve = 24 * assets ** 2 + solveBytes(assets, scenarios, settings);
  const workers = Math.min(strategies.length, settings.threads ?? availableParallelism());
  const data = sum(panel.sections.map(({ values }, t) => values.byteLength + panel.returns[t].byteLength));
  const copies = workers > 1 ? workers * (PROCESS_BYTES + 2 * data) : 0;
  requireBytes(
    {
      buffers: data + copies + Math.min(solving, workers) * solve,
      heap: 250 * weights,
    },
    `A backtest of ${assets} assets over ${formed.length} dates`,
    `Lower \`assets\`${workers > 1 ? ' or `threads`' : ''}, name fewer \`strategies\`, or score fewer dates with \`from\`.`,
  );
}
