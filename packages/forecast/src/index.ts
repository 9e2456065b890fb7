export { bookStudy, fittedMove, type BookData, type BookResult } from './book.js';
export { timingDraws, type DrawBatch } from './draws.js';
export { fairValue, type FairValueResult } from './fair.js';
export { goyalAnnual, goyalMonthly } from './goyal.js';
export { imbalance, type Book, type Orders } from './imbalance.js';
export { dieboldMariano, type Comparison, type LossTest } from './inference.js';
export { priceForecasts, type PriceResult } from './price.js';
export { timingProblem, type TimingOptions, type TimingProblem } from './problem.js';
export type { PredictionData, PriceData, Series } from './series.js';
export {
  bestRidgePenalty,
  magnifiedError,
  ridgeLimit,
  simulateWeakSignals,
  type WeakSimulation,
} from './simulation.js';
export { savitzkyGolay } from './smoothing.js';
export { marketTiming, scoreTiming, type TimingResult } from './timing.js';
export { weakSignals, type WeakSignalResult } from './weak.js';
