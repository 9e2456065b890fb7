// Faster forms of the operators that ONNX Runtime runs slowly on a CPU.
import { apply, filled, sizeOf } from '../../trace/graph.js';
import { flip, matMul, reshape } from '../../trace/lowering.js';
import type { Rewrites } from '../../trace/optimise.js';

export const CPU_REWRITES: Rewrites = {
  // `InstanceNormalization` takes half the time, but does not give the inverse std that gradients need.
  LayerNormalization([x], _, attributes, [, ...others]) {
    if (others.includes(true)) return undefined;
    const shape = [sizeOf(x.shape.slice(0, -2)), ...[1, ...x.shape].slice(-2)];
    const inputs = [reshape(x, shape), filled([shape[1]], 1), filled([shape[1]], 0)];
    return [reshape(apply('InstanceNormalization', inputs, shape, attributes), x.shape)];
  },
  // The gradient of a weight is a'b, of two tall matrices. `Transpose` transposes the narrower faster than `Gemm` does.
  Gemm([a, b, ...bias], _, { transA, transB }) {
    if (!transA || transB || bias.length > 0) return undefined;
    return [a.shape[1] <= b.shape[1] ? matMul(flip(a), b) : flip(matMul(flip(b), a))];
  },
};
