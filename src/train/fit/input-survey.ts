// What each question's examples had for inputs, so that the model can tell when a state is unlike them.
import { ranked } from "../../base/collections.js";
import { sum, tally } from "../../base/statistics.js";
import { inputNames } from "../../inputs/inputs.js";
import type { TrainedQuestion } from "../../models/definition.js";
import type { Featurizer } from "../../models/featurizer.js";

/** A gap in fewer of the examples than this was not learned. */
const RARE_GAPS = 0.001;

interface Counts {
  examples: number;
  /** For each input, the examples that gave it a value, and those where the model knew the value. */
  given: Int32Array;
  known: Int32Array;
  /** How many examples had each number of known inputs. */
  sizes: Map<number, number>;
}

export class InputSurvey {
  readonly #counts: Counts[] = [];
  readonly #names: string[];
  /** By field: the least and greatest of the numbers that were far from its knots. */
  readonly #far = new Map<number, [number, number]>();
  readonly #withNewCategories = new Set<number>();

  constructor(private readonly featurizer: Featurizer) {
    this.#names = inputNames(featurizer.inputs);
  }

  /** For the state that the featurizer has just read. */
  note(question: number): void {
    const { featurizer } = this;
    const total = this.#names.length;
    const zeros = (): Int32Array => new Int32Array(total);
    this.#counts[question] ??= { examples: 0, given: zeros(), known: zeros(), sizes: new Map() };
    const counts = this.#counts[question];
    let size = 0;
    for (let input = 0; input < total; input++) {
      if (featurizer.isGiven(input)) counts.given[input]++;
      if (!featurizer.knows(input)) continue;
      counts.known[input]++;
      size++;
    }
    counts.examples++;
    tally(counts.sizes, size);
    for (const { code, input, value } of featurizer.doubts) {
      if (code === "unknown_category") this.#withNewCategories.add(input);
      if (value === undefined) continue;
      const [min, max] = this.#far.get(input) ?? [value, value];
      this.#far.set(input, [Math.min(min, value), Math.max(max, value)]);
    }
  }

  /** Half the inputs that the examples most often have, or fewer if that would leave out 2% of them. */
  #minInputs({ sizes, examples }: Counts): number {
    const under = (min: number): number => sum([...sizes].map(([size, count]) => (size < min ? count : 0)));
    let min = Math.ceil(ranked(sizes)[0] / 2);
    while (under(min) > 0.02 * examples) min--;
    return min;
  }

  /** A game's inputs are settled by its first examples, and its later ones show what else is usual. */
  #widenFields(): void {
    const { fields } = this.featurizer.inputs;
    for (const field of this.#withNewCategories) fields[field].open = true;
    for (const [index, [min, max]] of this.#far) {
      const { knots, range = [knots[0], knots[knots.length - 1]] } = fields[index];
      fields[index].range = [Math.min(range[0], min), Math.max(range[1], max)];
    }
  }

  /** `areTypical` says that the examples are a sample of what the model will be asked, as a game's are not. */
  describe(question: TrainedQuestion, index: number, areTypical: boolean): void {
    const counts = this.#counts[index];
    question.inputs = this.#names.filter((_, input) => counts?.known[input] > 0);
    question.required = this.#names.filter(
      (_, input) => counts?.known[input] > 0 && counts.given[input] >= (1 - RARE_GAPS) * counts.examples,
    );
    if (areTypical) question.least_inputs = counts ? this.#minInputs(counts) : 0;
    else this.#widenFields();
  }
}
