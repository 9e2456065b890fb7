/* eslint-disable @typescript-eslint/no-require-imports -- An import would scan these for exports, which takes 250 ms. */
import tf = require('@tensorflow/tfjs-core');
// In Node, tfjs-core alone registers no gradients.
import layers = require('@tensorflow/tfjs-layers');

void layers;

export { tf };
