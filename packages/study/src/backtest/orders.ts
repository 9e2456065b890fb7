import type { Weights } from '@factorlab/portfolio';

export const ORDER_COLUMNS = ['id', 'weight', 'held', 'trade'] as const;

export type Order = [id: string, weight: number, held: number, trade: number];

/** A row for each asset that is held before or after trading, with the largest new weight first. */
export function ordersFor(target: Weights, held: Weights = { ids: [], weights: [] }): Order[] {
  const [after, before] = [target, held].map(
    ({ ids, weights }) => new Map(ids.map((id, i) => [id, weights[i]])),
  );
  return [...new Set([...target.ids, ...held.ids])]
    .map((id): Order => {
      const [weight, holding] = [after.get(id) ?? 0, before.get(id) ?? 0];
      return [id, weight, holding, weight - holding];
    })
    .filter(([, weight, holding]) => weight !== 0 || holding !== 0)
    .sort((a, b) => b[1] - a[1]);
}
