import { timingDraws, type DrawBatch, type TimingProblem } from '@factorlab/forecast';
import type { CellFunction } from '../cells.js';

export type DrawRange = Parameters<typeof timingDraws>[1];

const cell: CellFunction<TimingProblem, DrawRange, DrawBatch> = (problem, range, { engine, onProgress }) =>
  timingDraws(problem, { ...range, engine, onProgress });

export default cell;
