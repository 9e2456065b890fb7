import { dot, type Random } from '@factorlab/core';

const DEGREES_OF_FREEDOM = 5;

/** Longer draws are rejected. This is just under 8 standard deviations, and under 1 draw in 500. */
const MAX_RADIUS = 10;

/** The standard deviation of each coordinate after truncation, by the midpoint rule on the density of the radius. */
function truncatedStd(dimension: number): number {
  let mass = 0;
  let squares = 0;
  for (let step = MAX_RADIUS / 20_000, radius = step / 2; radius < MAX_RADIUS; radius += step) {
    const density =
      radius ** (dimension - 1) *
      (1 + radius ** 2 / DEGREES_OF_FREEDOM) ** (-(DEGREES_OF_FREEDOM + dimension) / 2);
    mass += density;
    squares += density * radius ** 2;
  }
  return Math.sqrt(squares / mass / dimension);
}

/** Draws Student t vectors with mean 0, covariance I and a length below 8. */
export function truncatedStudentT(random: Random, dimension: number): () => Float64Array {
  const std = truncatedStd(dimension);
  return () => {
    for (;;) {
      const normals = random.normals(dimension);
      const scale = Math.sqrt(DEGREES_OF_FREEDOM / random.chiSquared(DEGREES_OF_FREEDOM));
      if (scale * Math.sqrt(dot(normals, normals)) <= MAX_RADIUS) {
        return normals.map((value) => (value * scale) / std);
      }
    }
  };
}
