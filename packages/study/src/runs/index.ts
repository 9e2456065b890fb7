// The run store and the executors alone, for a study of your own.
export {
  computeCell,
  type Batch,
  type CellFunction,
  type Executor,
  type Task,
} from '../executors/executor.js';
export { inlineExecutor } from '../executors/inline.js';
export { processExecutor } from '../executors/processes.js';
export { slurmExecutor } from '../executors/slurm/executor.js';
export { describeStatus, statusOf } from '../executors/slurm/status.js';
export { preparePanel, type DataSummary, type SourcedPanel } from '../panel.js';
export { readCell } from '../store/cell-file.js';
export { hashColumns, hashOf, hashWithReferences } from '../store/hash.js';
export { readJson } from '../store/json.js';
export { parseRecord, type RunRecord } from '../store/record.js';
export { writeColumns, writeReturns, writeWeightRows, writeWeights } from '../store/results.js';
export { RunFolder, type CsvValue } from '../store/run-folder.js';
export { runCells, type Cell, type CellSet, type Run } from './cells.js';
export { runStudy, type RunOptions, type Study } from './run.js';
