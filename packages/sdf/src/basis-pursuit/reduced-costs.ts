/**
 * Simplex pricing: each listed factor's score, its inner product with `dual`. Its reduced cost is 1 - |score|.
 * `window` is factors x periods. Nearly all of basis pursuit's time is spent here.
 */
export function priceColumns(
  window: Float64Array,
  dual: Float64Array,
  factors: Int32Array,
  scores: Float64Array = new Float64Array(factors.length),
): Float64Array {
  const periods = dual.length;
  const last = factors.length - 1;
  const quarter = Math.ceil(factors.length / 4);
  // Four factors share each read of the dual. They lie far apart, so that memory feeds four streams at once.
  for (let k = 0; k < quarter; k++) {
    const l = Math.min(k + quarter, last);
    const m = Math.min(l + quarter, last);
    const n = Math.min(m + quarter, last);
    const a = factors[k] * periods;
    const b = factors[l] * periods;
    const c = factors[m] * periods;
    const d = factors[n] * periods;
    let sumA = 0;
    let sumB = 0;
    let sumC = 0;
    let sumD = 0;
    for (let t = 0; t < periods; t++) {
      const y = dual[t];
      sumA += y * window[(a + t) | 0];
      sumB += y * window[(b + t) | 0];
      sumC += y * window[(c + t) | 0];
      sumD += y * window[(d + t) | 0];
    }
    scores[k] = sumA;
    scores[l] = sumB;
    scores[m] = sumC;
    scores[n] = sumD;
  }
  return scores;
}
