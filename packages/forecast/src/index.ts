export { bookStudy, fittedMove, type BookData, type BookResult } from './order-book/study.js';
export { timingDraws, type DrawBatch } from './timing/draws.js';
export { fairValue, type FairValueResult } from './fair-value/study.js';
export { goyalAnnual, goyalMonthly } from './goyal.js';
export { imbalance, type Book, type Orders } from './order-book/imbalance.js';
export { dieboldMariano, type LossComparison, type LossTest } from './stats/diebold-mariano.js';
export { priceForecasts, type PriceResult } from './price/study.js';
export { timingProblem, type TimingOptions, type TimingProblem } from './timing/problem.js';
export type { PredictionData, PriceData, Series } from './series.js';
export {
  bestRidgePenalty,
  magnifiedError,
  ridgeLimit,
  simulateWeakSignals,
  type WeakSimulation,
} from './weak-signals/simulation.js';
export { savitzkyGolay } from './order-book/savitzky-golay.js';
export { marketTiming, scoreTiming, type TimingResult } from './timing/study.js';
export { weakSignals, type WeakSignalResult } from './weak-signals/study.js';
