export * as tf from '@tensorflow/tfjs-core';
export { attention, gelu, layerNorm, linear, silu } from './layers.js';
export type { InputShape, Signature } from './plan.js';
export { compile, type Program } from './program.js';
export { engineSettings, type EngineOptions } from './settings.js';
