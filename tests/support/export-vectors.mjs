// States that try every rule of an export, and the engine's answers to them.
import { createRandom, pick, uniform } from "../../dist/base/random.js";
import { usualRange } from "../../dist/models/featurizer.js";

const float = new Float32Array(1);
const bits = new Int32Array(float.buffer);

/** The float that is `steps` floats from the one nearest to the value. */
function nudged(value, steps) {
  float[0] = Math.max(-3.4e38, Math.min(3.4e38, value));
  if (float[0] !== 0) bits[0] += steps;
  return float[0];
}

const WILD = [0, 1, -1, -999, 65535, 1e9, -1e30, 1e-30, 3.4e38, -3.4e38];

/** `words` has the texts of hidden categories, by field. Fields come in the model's order, and numbers are floats. */
export function wildStates(engine, count, words = {}) {
  const { inputs, questions } = engine.runtime.model.definition;
  const random = createRandom(7);
  const ends = ({ knots }) => [knots[0], knots.at(-1)];
  const categoriesOf = ({ name, categories }) => words[name] ?? categories.filter((key) => !key.startsWith("#:"));

  function usual(field) {
    const { knots } = field;
    if (knots.length === 0 || (field.categories.length > 0 && random() < 0.2)) return pick(random, categoriesOf(field));
    const index = Math.floor(random() * knots.length);
    if (random() < 0.2) return nudged(knots[index], pick(random, [-1, 0, 1]));
    return Math.fround(uniform(random, knots[index], knots[index + 1] ?? knots[index]));
  }

  function wild(field) {
    const kind = random();
    if (kind < 0.35) return null;
    if (kind < 0.4 || field.knots.length === 0) return "never seen";
    const [least, most] = ends(field);
    const limit = pick(random, usualRange(field));
    if (kind < 0.55 && Number.isFinite(limit)) return nudged(limit, pick(random, [-1, 0, 1]));
    return nudged(kind < 0.8 ? uniform(random, 2 * least - most, 2 * most - least) : pick(random, WILD), 0);
  }

  return Array.from({ length: count }, () => {
    // A file may hold several games, and most states are of one.
    const own = random() < 0.9 && pick(random, questions).inputs;
    const fields = inputs.fields.filter(({ name }) => !own || own.includes(name));
    const share = pick(random, [0, 0, 1 / fields.length, 1 / fields.length, 2 / fields.length, 0.5, 1]);
    return new Map(fields.map((field) => [field.name, random() < share ? wild(field) : usual(field)]));
  });
}

/**
 * For each state, each learned question's probabilities, why it abstains, and whether it reads a doubtful value.
 * Questions that share an id stay apart.
 */
export function engineAnswers({ runtime }, states) {
  const { fields } = runtime.model.definition.inputs;
  return states.map((state) => {
    runtime.decide(
      state,
      runtime.learned().map(({ bound }) => bound),
    );
    const { featurizer } = runtime.model.network;
    const doubted = featurizer.doubts.map(({ input }) => fields[input].name);
    const missing = fields.filter((_, field) => !featurizer.isGiven(field)).map(({ name }) => name);
    return runtime.learned().map(({ bound }) => {
      const { inputs, required = [] } = runtime.model.definition.questions[bound.match.question];
      const isDoubtful =
        doubted.some((name) => inputs.includes(name)) || missing.some((name) => required.includes(name));
      return { probabilities: [...bound.probabilities], reason: bound.abstain?.code, exit: bound.exit, isDoubtful };
    });
  });
}

/**
 * `rows` has, for each state, each question's abstention and then its probabilities. An export must abstain on a
 * doubtful value, and give the engine's answer on any other.
 */
export function differences(expected, rows) {
  let [at, greatest, abstentions] = [0, 0, 0];
  for (const { probabilities, reason, isDoubtful } of expected.flat()) {
    if (rows[at++] !== Number(isDoubtful || reason !== undefined)) abstentions++;
    for (const probability of probabilities) {
      const difference = Math.abs(probability - rows[at++]);
      // Even there a NaN counts.
      greatest = Math.max(greatest, isDoubtful ? 0 * difference : difference);
    }
  }
  if (at !== rows.length) throw new Error(`there are ${rows.length} values, not ${at}`);
  return { greatest, abstentions };
}
