import { dot, type Random } from '@factorlab/core';

const DEGREES = 5;

/** Longer draws are made again. This is just under 8 standard deviations, and under 1 draw in 500. */
const RADIUS = 10;

/** The standard deviation of each coordinate after that cut, by the midpoint rule on the density of the radius. */
function cutDeviation(dimension: number): number {
  let mass = 0;
  let squares = 0;
  for (let step = RADIUS / 20_000, radius = step / 2; radius < RADIUS; radius += step) {
    const density = radius ** (dimension - 1) * (1 + radius ** 2 / DEGREES) ** (-(DEGREES + dimension) / 2);
    mass += density;
    squares += density * radius ** 2;
  }
  return Math.sqrt(squares / mass / dimension);
}

/** Draws Student t vectors with mean 0, covariance I and a length below 8. */
export function boundedStudent(random: Random, dimension: number): () => Float64Array {
  const deviation = cutDeviation(dimension);
  return () => {
    for (;;) {
      const normals = random.normals(dimension);
      const stretch = Math.sqrt(DEGREES / random.chiSquared(DEGREES));
      if (stretch * Math.sqrt(dot(normals, normals)) <= RADIUS) {
        return normals.map((value) => (value * stretch) / deviation);
      }
    }
  };
}
