// What the portfolio commands need at their peak. The constants come from measured runs.
import { availableParallelism } from 'node:os';
import { sum, type Panel } from '@factorlab/core';
import { PROCESS_BYTES, requireRoom } from '../room.js';
import type { BacktestFlags, OptimizeFlags } from '../commands/portfolio/settings.js';

/** A covariance with its copies and its factor, and the scenarios with theirs. HiGHS holds those near the tail again. */
function solveBytes(
  assets: number,
  scenarios: number,
  { objective, cvarLevel }: Pick<OptimizeFlags, 'objective' | 'cvarLevel'>,
): number {
  const perReturn = objective.endsWith('cvar') ? 80 + 800 * (1 - cvarLevel) : 48;
  return 24 * assets ** 2 + perReturn * assets * scenarios;
}

export function requireOptimizeRoom(assets: number, scenarios: number, flags: OptimizeFlags): void {
  requireRoom(
    { buffers: solveBytes(assets, scenarios, flags), heap: 30 * assets * (flags.frontier ?? 0) },
    `Optimising ${assets} assets`,
    `Give fewer assets${scenarios > 0 ? ' or scenarios' : ''}${flags.frontier ? ', or lower `frontier`' : ''}.`,
  );
}

/** `formed` are the positions of the dates on which portfolios are formed. */
export function requireBacktestRoom(
  panel: Panel,
  formed: number[],
  strategies: readonly string[],
  flags: BacktestFlags,
): void {
  const counts = formed.map((t) => panel.sections[t].members.length);
  const assets = counts.reduce((most, count) => Math.max(most, count));
  const history = Math.min(panel.dates.length, flags.expanding ? Infinity : flags.window);
  const scenarios = Math.max(history, flags.draws ?? 0);
  const solving = strategies.filter((name) => !name.endsWith('-weight')).length;
  // A long-only optimum seldom holds more assets than there are scenarios, unless its bounds make it.
  const most = flags.minWeight === 0 ? Math.max(scenarios, 1 / (flags.maxWeight || 1)) : assets;
  const weights =
    (strategies.length - solving) * sum(counts) + solving * sum(counts.map((count) => Math.min(count, most)));

  // An estimator makes covariances of its own on the way.
  const solve = 24 * assets ** 2 + solveBytes(assets, scenarios, flags);
  const workers = Math.min(strategies.length, flags.threads ?? availableParallelism());
  const data = sum(panel.sections.map(({ values }, t) => values.byteLength + panel.returns[t].byteLength));
  const copies = workers > 1 ? workers * (PROCESS_BYTES + 2 * data) : 0;
  requireRoom(
    {
      buffers: data + copies + Math.min(solving, workers) * solve,
      heap: 250 * weights,
    },
    `A backtest of ${assets} assets over ${formed.length} dates`,
    `Lower \`assets\`${workers > 1 ? ' or `threads`' : ''}, name fewer \`strategies\`, or score fewer dates with \`from\`.`,
  );
}
