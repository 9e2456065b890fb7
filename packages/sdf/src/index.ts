export {
  prepareCurve,
  sdfCurve,
  type Band,
  type Curve,
  type CurveOptions,
  type CurveStrategy,
  type DrawMeasure,
} from './curve.js';
export { sdfDraw, type Draw } from './draw.js';
export { factorName, managedFactors } from './managed-factors.js';
export { RandomFeatures } from './features/random-features.js';
export { fitSdf, type FittedSdf, type SdfFit } from './fit.js';
export type { StockWeights } from './metrics/holdings.js';
export type { SdfComparison } from './metrics/measures.js';
export { BasisPursuit, type Solution } from './basis-pursuit/solver.js';
export type { FactorReturns } from './panel/factor-table.js';
export { sdfWeights } from './weights.js';
