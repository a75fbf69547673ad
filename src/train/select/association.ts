// Tests of whether a column is associated with what is left to explain of the labels. N = rows, K = targets.
// Each statistic is a between-groups sum of squares, read against a chi-squared curve with its mean and variance.
import { type Random, shuffle } from "../../base/random.js";
import { mean, range, standardDeviation, sum } from "../../base/statistics.js";

/** Rows sorted into groups. */
export interface Binning {
  /** By row of the sample. */
  bins: Uint16Array;
  count: number;
}

/** The different words of a text, as numbers below `count`, by row of the sample. */
export interface Bags {
  words: number[][];
  count: number;
}

const PERMUTATIONS = 24;
/** The covariance of many targets is taken from as many rows as fit in this many products. */
const MAX_PRODUCTS = 2e6;

/** Börjesson and Sundberg's form keeps its relative error small however far out. */
const normalTail = (z: number): number =>
  Math.exp((-z * z) / 2) / Math.sqrt(2 * Math.PI) / (0.661 * z + 0.339 * Math.sqrt(z * z + 5.51));

/** The upper tail of chi-squared at this many deviations above its mean, by Peizer and Pratt's normal approximation. */
export function chiSquaredTail(deviations: number, degrees: number): number {
  if (!(deviations > 0)) return 1;
  const freedom = Math.max(1, degrees);
  const value = freedom + deviations * Math.sqrt(2 * freedom);
  // With one degree it is the square of a normal variable.
  if (freedom === 1) return 2 * normalTail(Math.sqrt(value));
  const less = freedom - 1;
  const deviance = value - less + less * Math.log(less / value);
  return normalTail(((value - freedom + 2 / 3 - 0.08 / freedom) / (value - less)) * Math.sqrt(deviance));
}

/** The residuals of some rows. Each test gives the p-value that a column is independent of them. */
export class Residuals {
  readonly #squares: Float64Array; // (N)
  readonly #variance: number;
  readonly #varianceOfSquares: number;
  /** How many independent targets the K are worth. */
  readonly #rank: number;
  /** For each group: its rows, its sum of squares, and its K sums. */
  #totals = new Float64Array(0);

  /** Centres `values` (N, K) in place. */
  constructor(
    readonly rows: Int32Array,
    private readonly values: Float64Array,
    readonly targets: number,
  ) {
    this.#squares = new Float64Array(rows.length);
    for (let target = 0; target < targets; target++) {
      let total = 0;
      for (let at = target; at < values.length; at += targets) total += values[at];
      for (let row = 0; row < rows.length; row++) {
        values[row * targets + target] -= total / rows.length;
        this.#squares[row] += values[row * targets + target] ** 2;
      }
    }
    this.#variance = sum(this.#squares) / (rows.length - 1);
    this.#varianceOfSquares = standardDeviation(this.#squares) ** 2;
    this.#rank = this.#effectiveRank();
  }

  #effectiveRank(): number {
    const { values, targets } = this;
    const products = new Float64Array(targets * targets);
    const end = Math.min(values.length, targets * Math.max(200, Math.floor(MAX_PRODUCTS / products.length)));
    for (let at = 0; at < end; at += targets) {
      for (let first = 0; first < targets; first++) {
        for (let second = 0; second < targets; second++)
          products[first * targets + second] += values[at + first] * values[at + second];
      }
    }
    const trace = sum(range(targets).map((target) => products[target * (targets + 1)]));
    return trace ** 2 / sum(products.map((product) => product ** 2)) || 1;
  }

  /** The same for the first rows only. */
  head(count: number): Residuals {
    if (count >= this.rows.length) return this;
    return new Residuals(this.rows.subarray(0, count), this.values.slice(0, count * this.targets), this.targets);
  }

  /** Sums over the groups of one binning, or over the cells of two. */
  #groups(first: Binning, second?: Binning) {
    const { rows, values, targets } = this;
    const stride = targets + 2;
    const size = first.count * (second?.count ?? 1) * stride;
    if (this.#totals.length < size) this.#totals = new Float64Array(size);
    const totals = this.#totals;
    const squares = this.#squares;
    const { bins, count } = first;
    const others = second?.bins;
    for (let row = 0; row < rows.length; row++) {
      const at = (others ? bins[rows[row]] + count * others[rows[row]] : bins[rows[row]]) * stride;
      totals[at]++;
      totals[at + 1] += squares[row];
      for (let target = 0; target < targets; target++) totals[at + 2 + target] += values[row * targets + target];
    }
    const found = { groups: 0, between: 0, inverseSizes: 0, variances: 0, squaredVariances: 0 };
    for (let at = 0; at < size; at += stride) {
      const members = totals[at];
      if (members === 0) continue;
      found.groups++;
      found.inverseSizes += 1 / members;
      found.variances += totals[at + 1] / members;
      found.squaredVariances += (totals[at + 1] / members) ** 2;
      for (let target = 0; target < targets; target++) found.between += totals[at + 2 + target] ** 2 / members;
      for (let entry = at; entry < at + stride; entry++) totals[entry] = 0;
    }
    return found;
  }

  /** Whether the groups differ. The variance is Haldane's, which holds for rare values and rare labels too. */
  testGroups(binning: Binning): number {
    const count = this.rows.length;
    const { groups, between, inverseSizes } = this.#groups(binning);
    if (groups < 2 || groups === count) return 1;
    const unevenness = inverseSizes - groups ** 2 / count;
    const degrees = Math.max(0, ((groups - 1) * (count - groups)) / (count - 1) - unevenness);
    const variance = (2 * degrees * this.#variance ** 2) / this.#rank + unevenness * this.#varianceOfSquares;
    const expected = (groups - 1) * this.#variance;
    const freedom = Math.min(degrees * this.#rank, (2 * expected ** 2) / variance);
    return chiSquaredTail((between - expected) / Math.sqrt(variance), freedom);
  }

  /** Whether they rise or fall with a number. */
  testTrend(numbers: Float32Array): number {
    const { rows, values, targets } = this;
    const products = new Float64Array(targets);
    let total = 0;
    let squares = 0;
    for (let row = 0; row < rows.length; row++) {
      const number = numbers[rows[row]];
      total += number;
      squares += number * number;
      for (let target = 0; target < targets; target++) products[target] += number * values[row * targets + target];
    }
    const spread = squares - total ** 2 / rows.length;
    if (spread < 1e-6) return 1;
    const explained = sum(products.map((product) => product ** 2)) / spread;
    return chiSquaredTail((explained / this.#variance - 1) * Math.sqrt(this.#rank / 2), this.#rank);
  }

  /** Whether they go with a text's words. Words come together, so the mean and variance are found by permutation. */
  testWords({ words, count }: Bags, random: Random): number {
    const { rows, values, targets } = this;
    const counts = new Int32Array(count);
    for (const row of rows) for (const word of words[row]) counts[word]++;
    const between = (order: Int32Array): number => {
      const totals = new Float64Array(count * targets);
      for (let row = 0; row < order.length; row++) {
        for (const word of words[order[row]]) {
          for (let target = 0; target < targets; target++)
            totals[word * targets + target] += values[row * targets + target];
        }
      }
      let squares = 0;
      for (let word = 0; word < count; word++) {
        for (let target = 0; counts[word] > 1 && target < targets; target++)
          squares += totals[word * targets + target] ** 2 / counts[word];
      }
      return squares;
    };
    const order = rows.slice();
    const byChance = range(PERMUTATIONS).map(() => between(shuffle(random, order)));
    const deviation = standardDeviation(byChance);
    if (deviation < 1e-9) return 1;
    // So few permutations leave the deviation uncertain, and few degrees of freedom give the heavier tail for that.
    return chiSquaredTail((between(rows) - mean(byChance)) / deviation, 4);
  }

  /** Makes a test of whether the cells of two binnings differ by more than each alone explains, as in XOR. */
  interactionTest(binnings: readonly Binning[]): (first: number, second: number) => number {
    const alone = binnings.map((binning) => this.#groups(binning));
    return (first, second) => {
      const { groups, between, variances, squaredVariances } = this.#groups(binnings[first], binnings[second]);
      const degrees = groups - alone[first].groups - alone[second].groups + 1;
      if (degrees < 1) return 1;
      // Each cell has its own variance, since residuals are small wherever a chosen column settles the label.
      const expected = (degrees * variances) / groups;
      const variance = (2 * degrees * squaredVariances) / groups / this.#rank;
      const excess = between - alone[first].between - alone[second].between - expected;
      return chiSquaredTail(excess / Math.sqrt(variance), (2 * expected ** 2) / variance);
    };
  }
}
