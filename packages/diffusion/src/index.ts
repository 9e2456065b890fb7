export { loadModel, saveModel } from './io/checkpoint.js';
export { denoisingLoss } from './training/evaluate.js';
export { checkFactors } from './training/feature-selection.js';
export { factorImportance, fixedIds, type DiffusionModel, type LossPoint } from './model.js';
export { sampleDiffusion, type SampleOptions } from './sampling/sample.js';
export { sampleSettings, trainSettings, type SampleSettings, type TrainSettings } from './settings.js';
export { trainDiffusion, type TrainOptions } from './training/train.js';
export { FEWEST_MONTHS, mostImplicitFactors } from './training/init.js';
