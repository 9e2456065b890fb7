// The gradients that TensorFlow.js lacks, or that fail there on broadcasts.
import { tf } from '../tf.js';

const COMPARISONS = [tf.Equal, tf.NotEqual, tf.Greater, tf.GreaterEqual, tf.Less, tf.LessEqual];

/** The gradient of an operand of this shape, from that of its broadcast. */
function unbroadcast(gradient: tf.Tensor, shape: number[]): tf.Tensor {
  const axes = tf.backend_util.getReductionAxes(shape, gradient.shape);
  return tf.reshape(axes.length > 0 ? tf.sum(gradient, axes) : gradient, shape);
}

/** Loading another copy of TensorFlow.js puts its own gradients back, so this may be called again. */
export function registerGradients(): void {
  for (const kernelName of [tf.BatchMatMul, tf.Maximum, tf.Minimum, tf.SquaredDifference]) {
    const original = tf.getGradient(kernelName);
    tf.registerGradient({
      ...original,
      gradFunc(dy, saved, attributes) {
        const { a, b } = original.gradFunc(dy, saved, attributes);
        return { a: () => unbroadcast(a(), saved[0].shape), b: () => unbroadcast(b(), saved[1].shape) };
      },
    });
  }
  // A condition is piecewise constant, so its gradient is 0. The operands are `a` and `b`, or `x` alone.
  for (const kernelName of [...COMPARISONS, tf.LogicalAnd, tf.LogicalOr, tf.LogicalNot]) {
    const inputsToSave = kernelName === tf.LogicalNot ? ['x'] : ['a', 'b'];
    const gradFunc: tf.GradFunc = (_, saved) =>
      Object.fromEntries(inputsToSave.map((name, i) => [name, () => tf.zeros(saved[i].shape)]));
    tf.registerGradient({ kernelName, inputsToSave, gradFunc });
  }
  // So is a cast to bool or int32, through which the original lets the gradient pass.
  tf.registerGradient({
    kernelName: tf.Cast,
    gradFunc: (dy, _, { dtype }) => ({
      x: () => (dtype === 'float32' ? tf.clone : tf.zerosLike)(dy as tf.Tensor),
    }),
  });
  // The original gradient of `tile` takes a slice for each copy, and stops at rank 4.
  tf.registerGradient({
    kernelName: tf.Tile,
    inputsToSave: ['x'],
    gradFunc(dy, [{ shape }], { reps }) {
      const copies = tf.reshape(
        dy as tf.Tensor,
        shape.flatMap((length, i) => [(reps as number[])[i], length]),
      );
      return {
        x: () =>
          tf.reshape(
            unbroadcast(
              copies,
              shape.flatMap((length) => [1, length]),
            ),
            shape,
          ),
      };
    },
  });
}
