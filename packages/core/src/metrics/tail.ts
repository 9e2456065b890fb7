import { InputError } from '../errors.js';
import { sum } from '../stats/descriptive.js';
import { checkedReturns } from './series.js';

/** The returns from worst to best, the size of their tail, and the position of the return on its boundary. */
function tailOf(returns: ArrayLike<number>, level: number) {
  if (!(level > 0 && level < 1)) {
    throw new InputError(`The confidence level must lie between 0 and 1, like 0.95, but is ${level}.`);
  }
  const sorted = checkedReturns(returns).sort();
  const size = (1 - level) * sorted.length;
  // (1 - 0.9) * 10 falls just short of 1.
  const boundary = Math.min(Math.floor(size + 1e-9), sorted.length - 1);
  return { sorted, size, boundary };
}

/** The smallest loss that at most a share 1 - `level` of the returns exceed. A loss is positive. */
export function valueAtRisk(returns: ArrayLike<number>, level = 0.95): number {
  const { sorted, boundary } = tailOf(returns, level);
  return 0 - sorted[boundary];
}

/** The mean loss over the worst share 1 - `level` of the returns (CVaR). The return on the boundary counts in part. */
export function expectedShortfall(returns: ArrayLike<number>, level = 0.95): number {
  const { sorted, size, boundary } = tailOf(returns, level);
  return 0 - (sum(sorted.subarray(0, boundary)) + (size - boundary) * sorted[boundary]) / size;
}
