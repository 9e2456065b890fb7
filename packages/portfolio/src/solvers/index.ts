import { solveActiveSet } from './active-set/active-set.js';
import { solveQuadprog } from './quadprog.js';

/** By the name in the `solver` setting. Each returns only what `certify` has passed. */
export const solvers = { 'active-set': solveActiveSet, quadprog: solveQuadprog };
