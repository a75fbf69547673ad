// One wording that comes with differing options, as a question that takes any.
import { getOrCreate } from "../../base/collections.js";
import { argmax, mean, oneHots, range, sum, tally } from "../../base/statistics.js";
import { cleanText } from "../../inputs/clean-text.js";
import { Comparer, fitRarities } from "../../inputs/similarity.js";
import { splitWords } from "../../inputs/text-features.js";
import { type LearnedOption, type LearnedQuestion, NEW, saysNone } from "../../models/catalog.js";
import { MAX_OPTIONS, type RenderedQuestion } from "../../schema/question.js";
import type { DecisionRecord } from "../../schema/record.js";
import { forEachField } from "../../schema/state.js";
import type { Label } from "../dataset.js";

/** An option that was chosen less often has too little to teach, and its text, which may be one caller's, is not kept. */
const MIN_CHOSEN = 3;
/** With no more sets of options than this, an option is missing from a request because it did not exist then. */
const FEW_SETS = 8;
const NEIGHBOURS = { rows: 1000, asked: 100 };
/** How far, of the way from chance to certainty, a "none" may be from the first: unnamed, and where its name says so. */
const MAX_COHESION = { unnamed: 0.25, named: 0.7 };

function wordsOf({ state }: DecisionRecord): string[] {
  const texts = typeof state === "string" ? [state] : [];
  forEachField(state, (_, value) => typeof value === "string" && texts.push(value));
  return splitWords(cleanText(texts.join(" ")));
}

/**
 * The option that means "none of these", among those that are usually offered. Its rows are about the subjects of whatever
 * was not offered, so the row most like one of them has that answer hardly more often than any row does.
 */
function findNone(
  records: readonly DecisionRecord[],
  chosen: readonly string[],
  usual: ReadonlyMap<string, LearnedOption>,
): string | undefined {
  const sample = range(records.length).filter((row) => row % Math.ceil(records.length / NEIGHBOURS.rows) === 0);
  const words = sample.map((row) => wordsOf(records[row]));
  const comparer = new Comparer(fitRarities(words), 5);
  const profiles = words.map((own) => ({ ...comparer.read(own), grams: { hashes: [], weights: [] } }));
  const likeness = { words: 0, grams: 0, covers: 0, covered: 0 };
  const slack = Array.from(usual, ([text, { keys, descriptions }]) => {
    const own = range(sample.length).filter((index) => chosen[sample[index]] === text);
    const alike = own.slice(0, NEIGHBOURS.asked).map((index) => {
      comparer.read(words[index]);
      const cosines = profiles.map((other) => comparer.compare(other, likeness).words);
      // A copy shows nothing.
      return Number(chosen[sample[argmax(cosines.map((cosine) => (cosine > 0.999 ? -1 : cosine)))]] === text);
    });
    const chance = own.length / sample.length;
    const isNamed = saysNone(keys[0], descriptions[0]);
    if (!isNamed && own.length < 10 * MIN_CHOSEN) return -1;
    return MAX_COHESION[isNamed ? "named" : "unnamed"] - (mean(alike) - chance) / (1 - chance);
  });
  return slack[argmax(slack)] > 0 ? [...usual.keys()][argmax(slack)] : undefined;
}

/** `asked` holds each record's question. */
export function openChoice(
  records: readonly DecisionRecord[],
  asked: readonly RenderedQuestion[],
): Pick<LearnedQuestion, "options" | "open"> & { labels: Omit<Label, "question">[] } {
  const all = new Map<string, LearnedOption>();
  const [offered, picked] = [new Map<string, number>(), new Map<string, number>()];
  for (const { options, keys, descriptions } of asked) {
    for (const [index, text] of options.entries()) {
      getOrCreate(all, text, () => ({ keys: [keys[index]], descriptions: [descriptions[index]] }));
      tally(offered, text);
    }
  }
  const chosen = records.map(({ target }, row) => asked[row].options[argmax(target)]);
  for (const text of chosen) tally(picked, text);
  const usual = [...all].filter(([text]) => (offered.get(text) as number) >= records.length / 2);
  const none = findNone(records, chosen, new Map(usual));
  const taught = [...picked].filter(([text, count]) => count >= MIN_CHOSEN && text !== none);
  const known = taught
    .sort((first, second) => second[1] - first[1])
    .slice(0, MAX_OPTIONS - 1)
    .map(([text]) => text);
  const indices = new Map([...known, none ?? ""].map((text, index) => [text, index]));
  const options = known.map((text) => all.get(text) as LearnedOption);
  if (none !== undefined || known.length === 0)
    options.push(all.get(none ?? "") ?? { keys: ["none"], descriptions: [null] });

  const hasFewSets = new Set(asked.map((own) => JSON.stringify(own.options.toSorted()))).size <= FEW_SETS;
  const targets = oneHots(options.length);
  const labels = records.map(({ target }, row) => {
    const own = asked[row].options.map((text) => indices.get(text) ?? NEW);
    const right = own[argmax(target)];
    const total = sum(target);
    const offer = { asked: asked[row], options: own, target: target.map((share) => share / total) };
    // The network learns the known options apart from each other. A row that is of none of them teaches it nothing.
    const isTaught = right !== NEW && right < known.length;
    const option = isTaught ? right : options.length - 1;
    const legal =
      hasFewSets && isTaught ? Uint8Array.from(options, (_, index) => Number(own.includes(index))) : undefined;
    return { target: targets[option], weight: Number(isTaught), legal, offer };
  });
  return {
    options,
    open: options.length > known.length ? { none: known.length, untaught: [] } : { untaught: [] },
    labels,
  };
}
