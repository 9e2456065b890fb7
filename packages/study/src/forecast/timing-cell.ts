import { timingDraws, type DrawBatch, type TimingProblem } from '@factorlab/forecast';
import type { CellFunction } from '../executors/executor.js';

export interface DrawRange {
  first: number;
  end: number;
}

const cell: CellFunction<TimingProblem, DrawRange, DrawBatch> = (
  problem,
  { first, end },
  { placement, job },
) => timingDraws(problem, { first, end, engine: placement.engine, ...job });

export default cell;
