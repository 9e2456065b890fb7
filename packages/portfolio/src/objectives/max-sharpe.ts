import { dot, InputError, parseOptions } from '@factorlab/core';
import { optionSchemas, type OptionsOf } from '../settings.js';
import { buildProblem, withTarget } from '../problem/problem.js';
import {
  maximiseReturn,
  maximiseUtility,
  minimiseVariance,
  type VariancePortfolio,
} from './mean-variance.js';
import { checkMoments, type Moments } from '../problem/check-moments.js';

// These are judgements. They trade refusing a nearly riskless problem against reporting a ratio made of rounding.
const MAX_SOLVES = 200;
/** A sum below this share of its terms is zero but for rounding. */
const ROUNDING_TOLERANCE = 1e-14;
/** A volatility below this share of the risks that were hedged, or of the mean, is none. */
const RISKLESS_TOLERANCE = 1e-6;
/** A wider duality gap, as a share of the ratio, comes from rounding, and then bounds nothing. */
const MAX_RELATIVE_GAP = 1e-5;

const net = ({ mean, cost }: VariancePortfolio) => mean - cost;
const relativeGap = ({ gap, objective }: VariancePortfolio) => gap / objective;

/**
 * Maximises the Sharpe ratio per period, net of costs. The means must be excess returns. If a portfolio earns
 * something with no risk, it is the answer and the objective is `Infinity`.
 *
 * The answer is the mean-variance portfolio whose risk tolerance t = 1 / gamma equals its own variance / mean. The
 * excess t x mean - variance is piecewise linear in t, so the secant method ends on that point exactly.
 */
export function maxSharpe(distribution: Moments, options: OptionsOf<'maxSharpe'> = {}): VariancePortfolio {
  const settings = parseOptions(optionSchemas.maxSharpe, options);
  const moments = checkMoments(distribution);
  const problem = buildProblem(moments.ids, moments.mean, settings);
  const maxReturn = maximiseReturn(moments, problem);
  const maxLinearTerm = Math.max(...problem.linearTerm.map(Math.abs));
  const zeroReturn = 1e-12 * maxLinearTerm;
  if (net(maxReturn) <= zeroReturn) {
    throw new InputError(
      `No allowed portfolio has a positive expected return net of costs (the best is ${net(maxReturn)}), ` +
        `so the Sharpe ratio rewards risk. Choose another \`objective\`.`,
    );
  }

  const grossRisk = ({ weights }: VariancePortfolio) => dot(weights.map(Math.abs), moments.volatility);
  const isRiskless = (portfolio: VariancePortfolio) => {
    const negligible = RISKLESS_TOLERANCE * Math.max(grossRisk(portfolio), net(portfolio));
    return Math.sqrt(portfolio.variance) <= negligible && net(portfolio) > negligible + zeroReturn;
  };

  let portfolio = maxReturn;
  // These bracket the answer's risk tolerance.
  let low = 0;
  let high = maxReturn.variance / net(maxReturn);
  // Where risk can shrink towards cash, the last solve may be mostly rounding, and an earlier one better.
  let best: VariancePortfolio | undefined;
  let previous: { t: number; excess: number } | undefined;
  for (let t = high, solves = 0; solves < MAX_SOLVES; solves++) {
    if (!isRiskless(portfolio)) portfolio = maximiseUtility(moments, problem, 1 / t);
    if (isRiskless(portfolio)) {
      const safe = minimiseVariance(moments, withTarget(problem, 0.999 * net(portfolio)));
      return { ...safe, objective: Infinity, gap: 0 };
    }
    const [mean, { variance }] = [net(portfolio), portfolio];
    const excess = t * mean - variance;
    const rounding = ROUNDING_TOLERANCE * (grossRisk(portfolio) ** 2 + t * maxLinearTerm);
    if (mean > 0 && variance > rounding) {
      const candidate = withSharpe(portfolio, t);
      if (!best || relativeGap(candidate) < relativeGap(best)) best = candidate;
      if (Math.abs(excess) <= 1e-11 * variance + rounding) break;
    }
    if (excess > 0 && variance > rounding) high = variance / mean;
    else low = t;
    const secant = previous ? t - (excess * (t - previous.t)) / (excess - previous.excess) : high;
    previous = { t, excess };
    // A risk tolerance far too small would lose the means in the rounding of the variance.
    t = Math.max(
      t / 100,
      secant > low && secant <= high ? secant : Math.max(Math.sqrt(low * high), high / 10),
    );
  }
  if (best && relativeGap(best) <= MAX_RELATIVE_GAP) return best;
  throw new InputError(
    'The best Sharpe ratio cannot be told, because the best portfolio has so little risk that it is lost in rounding. ' +
      'Shrink the covariance, or raise `minWeight`.',
  );
}

/** The frontier's tangent at the best portfolio runs through the origin. The duality gap is how far it misses, per unit of risk. */
function withSharpe(portfolio: VariancePortfolio, t: number): VariancePortfolio {
  const volatility = Math.sqrt(portfolio.variance);
  const slack = Math.abs(net(portfolio) - portfolio.variance / t) + portfolio.gap;
  return { ...portfolio, objective: net(portfolio) / volatility, gap: slack / volatility };
}
