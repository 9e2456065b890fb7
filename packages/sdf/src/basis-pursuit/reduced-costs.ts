// A window of factor returns is stored one factor after another: factors x months.

/** The inner product of `dual` with each listed factor. Nearly all of basis pursuit's time is spent here. */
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

/** The position of the entry that is largest in absolute value. */
export function argMaxAbs(values: Float64Array): number {
  let best = 0;
  let top = -1;
  for (let i = 0; i < values.length; i++) {
    if (Math.abs(values[i]) > top) {
      top = Math.abs(values[i]);
      best = i;
    }
  }
  return best;
}

export function maxAbs(values: Float64Array): number {
  return Math.abs(values[argMaxAbs(values)]);
}

/** 0, 1, ..., count - 1. */
export function range(count: number): Int32Array {
  return new Int32Array(count).map((_, i) => i);
}
