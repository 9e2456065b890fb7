import {
  dot,
  gram,
  InputError,
  parseOptions,
  Random,
  type Distribution,
  type Job,
  type Panel,
  type CrossSection,
  isoDate,
  monthEnd,
} from '@factorlab/core';
import type { z } from 'zod';
import { checkOutput, writePanel, type Written } from '../formats/write.js';
import { simulateSettings } from '../settings.js';
import { JKP_FLAGS } from '../vendors/jkp.js';
import { truncatedStudentT } from './student-t.js';

export interface Market {
  /** It has one date more than `months`: the last holds only returns. */
  panel: Panel;
  /** The exact mean and covariance of `returns[t + 1]` for the members of `sections[t]`. */
  truth: (t: number) => Distribution;
  /** The panel's characteristics that drive returns. The others are independent of them. */
  relevant: string[];
}

// These are a judgement of what monthly US stock data look like, and were not fitted.
const MARKET = { mean: 0.006, volatility: 0.043 };
const STYLES = { count: 3, volatility: 0.012 };
const FACTORS = 1 + STYLES.count;
const STD_OF_MEANS = 0.005;
const DELISTING_RATE = 0.008;
const MISSING_RATE = 0.02;
const AUTOCORRELATION = 0.96;
const CLUSTER_CORRELATION = 0.3;
const NOISE_CLUSTERS = 13;
const MAX_CELLS = 1e9;

type Role = 'beta' | 'ivol' | 'loading' | 'signal' | 'noise';

const LEADING_ROLES: Role[] = ['beta', 'ivol', 'signal', 'loading', 'signal', 'loading', 'signal', 'loading'];

/** A characteristic: its role in the factor model, and its rank among those with that role. */
interface Characteristic {
  role: Role;
  rank: number;
  name: string;
  cluster: string;
}

/** One month's conditional distribution: 1 + r = (1 + mean + loadings f)(1 + ivol e). Both terms stay positive, so r > -1. */
interface FactorModel {
  mean: Float64Array;
  /** Assets x factors, for factors of variance 1. */
  loadings: Float64Array;
  ivol: Float64Array;
}

/** A market shaped like the Jensen-Kelly-Pedersen stock file, whose true moments are known. */
export function simulateMarket(options: z.input<typeof simulateSettings> = {}): Market {
  const { assets, months, characteristics, relevant, seed } = parseOptions(simulateSettings, options);
  if (assets * months * characteristics > MAX_CELLS) {
    throw new InputError(
      'The panel would hold over a billion values. Lower `assets`, `months` or `characteristics`.',
    );
  }
  const catalogue = listCharacteristics(Math.max(characteristics, relevant), relevant);
  const shown = catalogue.slice(0, characteristics);
  const listings = drawListings(new Random(seed, 'listings'), assets, months);
  const count = listings[months - 1][assets - 1] + 1;
  const advance = characteristicProcess(catalogue, seed, count);
  // The label is part of the random stream's key, so another would change every seeded market.
  const missingness = shown.map(({ name }) => new Random(seed, 'gaps', name));
  const drawFactors = truncatedStudentT(new Random(seed, 'factors'), FACTORS);
  const drawShock = truncatedStudentT(new Random(seed, 'shocks'), 1);
  const marketValue = new Random(seed, 'size').normals(count).map((z) => 2000 * Math.exp(1.3 * z));

  const models: FactorModel[] = [];
  const sections: CrossSection[] = [];
  const returns = Array.from({ length: months + 1 }, () => new Float64Array(count).fill(NaN));
  listings.forEach((members, t) => {
    const columns = advance(members);
    const values = new Float32Array(assets * characteristics);
    missingness.forEach((random, j) => {
      for (let i = 0; i < assets; i++) {
        values[i * characteristics + j] = random.uniform() < MISSING_RATE ? NaN : columns[j][i];
      }
    });
    sections.push({ members, values, size: Float64Array.from(members, (asset) => marketValue[asset]) });

    const model = factorModel(catalogue, columns, assets);
    const factors = drawFactors();
    members.forEach((asset, i) => {
      const systematic = 1 + model.mean[i] + dot(model.loadings, factors, FACTORS, i * FACTORS);
      const gross = systematic * (1 + model.ivol[i] * drawShock()[0]);
      returns[t + 1][asset] = gross - 1;
      marketValue[asset] *= gross;
    });
    models.push(model);
  });
  sections.push({ members: new Int32Array(), values: new Float32Array(), size: new Float64Array() });

  const ids = Array.from({ length: count }, (_, asset) => String(100_001 + asset));
  const dates = returns.map((_, t) => isoDate(monthEnd(12 * 2000 + t)));
  const names = shown.map(({ name }) => name);
  return {
    panel: { dates, assets: ids, characteristics: names, sections, returns },
    relevant: names.slice(0, relevant),
    truth(t) {
      if (!models[t]) throw new InputError(`The market has months 0 to ${months - 1}, but not ${t}.`);
      return { ids: Array.from(listings[t], (asset) => ids[asset]), ...moments(models[t]) };
    },
  };
}

/** Writes `simulateMarket(options)` with JKP's column names and screens, as CSV, gzipped CSV or Parquet. */
export async function writeMarket(
  out: string,
  options: z.input<typeof simulateSettings> & Job = {},
): Promise<Written & Pick<Market, 'relevant'>> {
  checkOutput(out);
  const { panel, relevant } = simulateMarket(options);
  const constants = { excntry: 'USA', ...Object.fromEntries(JKP_FLAGS.map((flag) => [flag, 1])) };
  const naming = { date: 'eom', return: 'ret_exc_lead1m', lead: true, size: 'me', constants };
  return { ...(await writePanel(panel, out, naming, options)), relevant };
}

function listCharacteristics(count: number, relevant: number): Characteristic[] {
  const roles = Array.from({ length: count }, (_, j) =>
    j < relevant ? (LEADING_ROLES[j] ?? 'signal') : 'noise',
  );
  return roles.map((role, j) => {
    const rank = roles.slice(0, j + 1).filter((other) => other === role).length;
    if (role === 'beta' || role === 'ivol') return { role, rank, name: role, cluster: 'risk' };
    const cluster = role === 'noise' ? `noise ${rank % NOISE_CLUSTERS}` : role;
    return { role, rank, name: `${role}_${rank}`, cluster };
  });
}

/** Each month's members. A new asset lists for each one that leaves. */
function drawListings(random: Random, assets: number, months: number): Int32Array[] {
  const listings: Int32Array[] = [];
  for (let t = 0, next = 0; t < months; t++) {
    const members = Array.from(listings[t - 1] ?? []).filter(() => random.uniform() > DELISTING_RATE);
    while (members.length < assets) members.push(next++);
    listings.push(Int32Array.from(members));
  }
  return listings;
}

/** Each call moves a month on, and gives each characteristic's values. Every one and every cluster has its own stream. */
function characteristicProcess(
  catalogue: Characteristic[],
  seed: number,
  count: number,
): (members: Int32Array) => Float64Array[] {
  const autoregression = (...labels: string[]) => {
    const random = new Random(seed, ...labels);
    const state = new Float64Array(count).fill(NaN);
    const innovation = Math.sqrt(1 - AUTOCORRELATION ** 2);
    return (members: Int32Array) => {
      const scores = random.normals(members.length);
      for (let i = 0; i < members.length; i++) {
        const last = state[members[i]];
        if (!Number.isNaN(last)) scores[i] = AUTOCORRELATION * last + innovation * scores[i];
        state[members[i]] = scores[i];
      }
      return scores;
    };
  };
  const clusters = [...new Set(catalogue.map(({ cluster }) => cluster))];
  const shared = clusters.map((cluster) => autoregression('cluster', cluster));
  const own = catalogue.map(({ name }) => autoregression('trait', name));
  const [sharedWeight, ownWeight] = [Math.sqrt(CLUSTER_CORRELATION), Math.sqrt(1 - CLUSTER_CORRELATION)];
  return (members) => {
    const common = shared.map((step) => step(members));
    return catalogue.map(({ role, cluster }, j) => {
      const base = common[clusters.indexOf(cluster)];
      return own[j](members).map((z, i) => characteristicValue(role, sharedWeight * base[i] + ownWeight * z));
    });
  };
}

/** The bounds keep a shock of 8 standard deviations from taking a return to -100%. */
function characteristicValue(role: Role, score: number): number {
  const z = Math.max(-3, Math.min(3, score));
  if (role === 'beta') return 1 + 0.3 * z;
  return role === 'ivol' ? Math.min(0.125, 0.078 * Math.exp(0.22 * z)) : z;
}

function factorModel(catalogue: Characteristic[], columns: Float64Array[], assets: number): FactorModel {
  const signals = catalogue.filter(({ role }) => role === 'signal').length;
  const coefficient = STD_OF_MEANS / Math.sqrt(signals * (1 + (signals - 1) * CLUSTER_CORRELATION));
  const mean = new Float64Array(assets).fill(MARKET.mean);
  const loadings = new Float64Array(assets * FACTORS).map((_, at) => (at % FACTORS ? 0 : MARKET.volatility));
  const ivol = new Float64Array(assets).fill(characteristicValue('ivol', 0));
  catalogue.forEach(({ role, rank }, j) => {
    if (role === 'noise') return;
    columns[j].forEach((value, i) => {
      if (role === 'beta') loadings[i * FACTORS] *= value;
      else if (role === 'loading') loadings[i * FACTORS + rank] = STYLES.volatility * value;
      else if (role === 'signal') mean[i] += coefficient * value;
      else ivol[i] = value;
    });
  });
  return { mean, loadings, ivol };
}

function moments({ mean, loadings, ivol }: FactorModel): Omit<Distribution, 'ids'> {
  const covariance = gram(loadings, mean.length);
  mean.forEach((expected, i) => {
    const diagonal = i * (mean.length + 1);
    covariance[diagonal] += ivol[i] ** 2 * ((1 + expected) ** 2 + covariance[diagonal]);
  });
  return { mean: mean.slice(), covariance };
}
