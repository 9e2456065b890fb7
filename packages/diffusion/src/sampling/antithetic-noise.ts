import { dot, transpose, type Random } from '@factorlab/core';
import jStat from 'jstat';
import { orthonormalise } from '../gram-schmidt.js';

/**
 * Draws x assets of noise, for an even number of draws that is at least twice the assets. Every draw is standard
 * normal, yet together they have a mean of exactly 0 and a covariance close to the identity: directions come from
 * a random orthogonal frame and its negative, and each pair takes its length from its own stratum of the chi distribution.
 * Equal lengths would balance better, but would lose the volatility that assets share.
 */
export function antitheticStratifiedNoise(random: Random, draws: number, assets: number): Float64Array {
  const pairs = draws / 2;
  const directions = transpose(orthonormalise(random.normals(assets * pairs), assets), assets);
  const noise = new Float64Array(draws * assets);
  for (let i = 0; i < pairs; i++) {
    const direction = directions.subarray(i * assets, (i + 1) * assets);
    const squaredLength = jStat.chisquare.inv((i + random.uniform()) / pairs, assets);
    const scale = Math.sqrt(squaredLength / dot(direction, direction));
    for (let j = 0; j < assets; j++) {
      noise[2 * i * assets + j] = scale * direction[j];
      noise[(2 * i + 1) * assets + j] = -scale * direction[j];
    }
  }
  return noise;
}
