/** Holm's step-down adjustment of p-values, which controls the family-wise error rate. */
export function holm(pValues: readonly number[]): number[] {
  const adjusted = pValues.map(() => 0);
  let highest = 0;
  [...pValues.keys()]
    .sort((a, b) => pValues[a] - pValues[b])
    .forEach((test, rank) => {
      adjusted[test] = highest = Math.min(1, Math.max(highest, (pValues.length - rank) * pValues[test]));
    });
  return adjusted;
}
