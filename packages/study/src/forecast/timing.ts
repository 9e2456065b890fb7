// Market timing, with its draws of random features as cells.
import { pickSettings } from '@factorlab/core';
import { scoreTiming, type DrawBatch, type TimingProblem } from '@factorlab/forecast';
import { timingDrawSettings } from '@factorlab/forecast/settings';
import { runCells, type Run } from '../runs/cells.js';
import type { DrawRange } from './timing-cell.js';

const METHOD = 1;

/** A cell's file holds every forecast on the grid, so draws share one. The split does not depend on the machine. */
export function drawRanges(draws: number): DrawRange[] {
  const size = Math.ceil(draws / (draws > 200 ? 64 : 16));
  return Array.from({ length: Math.ceil(draws / size) }, (_, i) => ({
    first: i * size,
    end: Math.min(draws, (i + 1) * size),
  }));
}

/** Scores a timing problem, or gives nothing while some of its draws are in a queue. */
export async function runTiming(run: Run, problem: TimingProblem, dataHash: string) {
  const shared = pickSettings(timingDrawSettings, problem.settings);
  const cells = await runCells<TimingProblem, DrawRange, DrawBatch>(run, {
    module: new URL('./timing-cell.js', import.meta.url),
    method: METHOD,
    data: problem,
    dataHash,
    cells: drawRanges(problem.settings.draws).map((range) => ({
      label: `draws-${range.first + 1}-${range.end}`,
      settings: { ...shared, ...range },
    })),
  });
  return (
    cells &&
    scoreTiming(
      problem,
      cells.map(({ result }) => result),
    )
  );
}
