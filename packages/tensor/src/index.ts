export { adamw, adamwRates, lerp, type AdamwState } from './nn/adamw.js';
export { attention, gelu, layerNorm, linear, silu } from './nn/layers.js';
export { compile, repeat, type Loop, type Program } from './program.js';
export { engineSettings, type EngineOptions } from './settings.js';
export { stage, type InputShape, type Signature, type Stage } from './stage.js';
export { tf } from './tf.js';
