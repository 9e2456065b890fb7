export { loadModel, saveModel } from './checkpoint.js';
export { factorImportance, type DiffusionModel, type LossPoint } from './model.js';
export { sampleDiffusion, type SampleOptions } from './sample.js';
export { sampleSettings, trainSettings, type SampleSettings, type TrainSettings } from './settings.js';
export { trainDiffusion, type TrainOptions } from './train.js';
