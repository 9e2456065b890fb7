import { expect, test } from 'vitest';
import { backtest, baselines, estimators, latestWeights, optimised } from '../src/index.js';
import type { NamedEstimator, NamedStrategy } from '../src/index.js';
import { characteristicPanel } from './panels.js';

const panel = characteristicPanel(1, 8, 30, false);
const costs = { buyCost: 30, sellCost: 50 };
const run = (own: object) =>
  backtest(panel, baselines['ledoit-wolf']({ gamma: 5, ...own }), { from: '2001', ...costs });

test("a built-in strategy optimises with the backtest's costs, unless it has its own", async () => {
  const [once, twice, free] = [await run({}), await run(costs), await run({ buyCost: 0, sellCost: 0 })];
  expect(once).toEqual(twice);
  expect(free.periods[3].turnover).toBeGreaterThan(once.periods[3].turnover);

  const latest = await latestWeights(panel, baselines.empirical({ gamma: 5 }), once.held, costs);
  expect(latest).toEqual(await latestWeights(panel, baselines.empirical({ gamma: 5, ...costs }), once.held));
  expect(latest).not.toEqual(await latestWeights(panel, baselines.empirical({ gamma: 5 }), once.held));
});

test('a strategy or an estimator may be an object, whose method keeps its `this`', async () => {
  class First implements NamedStrategy {
    name = 'a0000';
    contexts: object[] = [];
    weights(_past: unknown, _held: unknown, context: object) {
      this.contexts.push(context);
      return { ids: [this.name], weights: [1] };
    }
  }
  const first = new First();
  const { periods } = await backtest(panel, first, costs);
  expect(periods[1].return).toBe(panel.returns[2][0]);
  expect((await latestWeights(panel, first)).ids).toEqual(['a0000']);
  expect([first.contexts[0], first.contexts.at(-1)]).toEqual([costs, { buyCost: 0, sellCost: 0 }]);

  const estimator: NamedEstimator = { name: 'sample', estimate: estimators.empirical() };
  expect(await latestWeights(panel, optimised(estimator))).toEqual(
    await latestWeights(panel, baselines.empirical()),
  );
  await expect(backtest(panel, { name: 'x' } as never)).rejects.toThrow('A strategy must be a function');
  expect(() => optimised({ name: 'x' } as never)).toThrow('An estimator must be a function');
});
