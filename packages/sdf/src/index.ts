export {
  sdfCurve,
  type Band,
  type Curve,
  type CurveOptions,
  type CurveStrategy,
  type DrawMeasure,
} from './curve.js';
export { sdfDraw, type Draw } from './draw.js';
export { factorName, managedFactors } from './factors.js';
export { RandomFeatures } from './features.js';
export { fitSdf, type FittedSdf, type SdfFit } from './fit.js';
export type { Weights } from './holdings.js';
export type { Comparison } from './measures.js';
export { BasisPursuit, type Solution } from './pursuit.js';
export type { FactorReturns } from './references.js';
export { sdfWeights } from './weights.js';
