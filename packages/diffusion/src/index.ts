export { loadModel, saveModel } from './checkpoint.js';
export { denoisingLoss } from './evaluate.js';
export { checkFactors } from './factors.js';
export { factorImportance, fixedIds, type DiffusionModel, type LossPoint } from './model.js';
export { sampleDiffusion, type SampleOptions } from './sample.js';
export { sampleSettings, trainSettings, type SampleSettings, type TrainSettings } from './settings.js';
export { trainDiffusion, type TrainOptions } from './train.js';
export { FEWEST_MONTHS, mostImplicitFactors } from './untrained.js';
