// The held-out requests of an open choice, as the models that never saw them take their options.
import { createRandom, type Random } from "../../base/random.js";
import { argmax, mean, range, sum } from "../../base/statistics.js";
import type { Dataset, Label, Offer } from "../../datasets/dataset.js";
import { canonicalForm, type LearnedQuestion, NEW, noneAmong } from "../../models/catalog.js";
import type { Scores } from "../../models/scores.js";
import type { OpenSamples } from "../calibrate/open-choice.js";
import type { Sample, SampleLabel } from "../calibrate/samples.js";
import type { Splits } from "./splits.js";

/** The share of wrong options that are taken for new while the weights are fitted, as that many labels are left out. */
const NEW_RIVALS = 0.25;
const MIN_ABSENT = 0.05;

/** A table's row is offered every option. */
export function offerOf(learned: LearnedQuestion, asked: Offer["asked"], { offer, target }: Label): Offer {
  const untaught = new Set(learned.open?.listed_only ? [] : learned.open?.untaught);
  return (
    offer ?? { asked, target, options: range(target.length).map((option) => (untaught.has(option) ? NEW : option)) }
  );
}

export function labelFor(learned: LearnedQuestion, question: number, { asked, options, target }: Offer): SampleLabel {
  const match = { question, options, none: noneAmong(learned, asked, options) };
  return { question, target, weight: 1, isUntaught: false, offer: { asked, match } };
}

/** With only the options at these positions, and one for "none" if there is none. It is right if no other is. */
function narrowed(learned: LearnedQuestion, offer: Offer, positions: readonly number[]): Offer {
  const { asked, options, target } = offer;
  const none = positions.indexOf(noneAmong(learned, asked, options) ?? -1);
  const pick = <Item>(items: ArrayLike<Item>, added: Item): Item[] => [
    ...positions.map((position) => items[position]),
    ...(none < 0 ? [added] : []),
  ];
  const shares = pick(target, 0);
  shares[none < 0 ? positions.length : none] += 1 - sum(shares);
  const texts = { keys: pick(asked.keys, "none"), descriptions: pick(asked.descriptions, null) };
  return { asked: { ...asked, ...texts }, options: pick(options, NEW), target: shares };
}

export const withNew = (offer: Offer, isNew: (option: number, position: number) => boolean): Offer => ({
  ...offer,
  options: offer.options.map((option, position) => (isNew(option, position) ? NEW : option)),
});

/** `known` are the held-out rows, and `models` those of the fits that lack some labels. */
export function openSamples(
  { rows, questions }: Dataset,
  question: number,
  known: readonly Sample[],
  { leftOut = [] }: Splits,
  models: readonly Scores[],
  seed: number,
): OpenSamples {
  const learned = questions[question];
  const random: Random = createRandom(seed, 5);
  const canonical = canonicalForm(learned);
  const heldOut = known.flatMap(({ scores, state, labels }) =>
    labels.flatMap(({ question: own, offer, target }) =>
      own === question && offer
        ? { scores, state, offer: { asked: offer.asked, options: offer.match.options, target } }
        : [],
    ),
  );
  const isNone = ({ asked, options, target }: Offer): boolean => argmax(target) === noneAmong(learned, asked, options);
  const absent = Math.max(MIN_ABSENT, mean(heldOut.map(({ offer }) => Number(isNone(offer)))));
  const strangers = leftOut.flatMap((fit, index) =>
    fit.strangers.flatMap(({ question: own, options, strangers }) => {
      const kept = new Set([...options, learned.open?.none]);
      return (own === question ? strangers : []).map((row) => {
        const label = rows[row].labels.find((one) => one.question === question) as Label;
        const offer = withNew(offerOf(learned, canonical, label), (option) => !kept.has(option));
        return { scores: models[index], state: rows[row].state, offer };
      });
    }),
  );
  /** As often as the right option is missing from real requests, it is taken out. */
  const sometimesAbsent = (offer: Offer, share: number): Offer => {
    const right = random() < share ? argmax(offer.target) : -1;
    return narrowed(
      learned,
      offer,
      range(offer.options.length).filter((position) => position !== right),
    );
  };
  const sample = ({ scores, state }: Omit<Sample, "labels">, offer: Offer): Sample => ({
    ...{ scores, state },
    labels: [labelFor(learned, question, offer)],
  });
  const ofNewOptions = heldOut.filter(
    ({ offer }) => offer.options.includes(NEW) && (isNone(offer) || offer.options[argmax(offer.target)] === NEW),
  );
  const fresh = [
    ...strangers.map((one) => sample(one, sometimesAbsent(one.offer, absent))),
    ...ofNewOptions.map((one) => sample(one, one.offer)),
  ];
  const mixed = heldOut.map((one) => {
    const right = argmax(one.offer.target);
    const offer = withNew(
      one.offer,
      (option, position) => position !== right && option !== learned.open?.none && random() < NEW_RIVALS,
    );
    return sample(one, sometimesAbsent(offer, learned.open?.none === undefined ? absent : 0));
  });
  return { mixed, fresh };
}
