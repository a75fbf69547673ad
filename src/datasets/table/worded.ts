// A label column that answers a question which the user has worded, with its options and their descriptions.
import { InputError, listNames, show } from "../../base/errors.js";
import { labelKey } from "../../inputs/labels.js";
import type { RenderedQuestion } from "../../schema/question.js";
import type { LabelOptions, LabelSurvey, TableQuestion } from "./labels.js";

/** A score's column may hold its levels' descriptions, or their numbers from 0 or from 1. */
export function levelsIn({ keys, descriptions }: RenderedQuestion, labels: readonly string[]): string[] | undefined {
  const spellings = [descriptions.map(String), [...keys], keys.map((key) => String(Number(key) + 1))];
  return spellings.find((levels) =>
    labels.every((label) => levels.some((level) => labelKey(level) === labelKey(label))),
  );
}

/** An option with no rows is kept, as its name and description may be enough to find it. */
export function wordedQuestion(
  asked: RenderedQuestion,
  { column, labels, warnings }: LabelSurvey,
  plan: (options: LabelOptions) => TableQuestion,
): TableQuestion {
  const { id, type, instructions, keys, descriptions } = asked;
  const names = type === "score" ? levelsIn(asked, labels.keys()) : keys;
  if (type !== "noul") {
    const stranger = labels.keys().find((label) => !(names ?? keys).some((name) => labelKey(name) === label));
    if (!names || stranger !== undefined) {
      throw new InputError(
        `the column ${show(column)} has the label ${show(labels.spellings(stranger ?? labels.keys()[0])[0])}, which is no option of its question. Add it there, or use one of: ${listNames(keys, 12)}.`,
      );
    }
    for (const name of names) if (!labels.has(name)) labels.add(name);
  }
  const planned = plan({ type, ...(type === "score" && { levels: names }) });
  const plainKeys = keys.map(labelKey);
  const options = planned.learned.options.map((own, option) => {
    const index = type === "choice" ? plainKeys.indexOf(labelKey(own.keys[0])) : option;
    return index < 0 ? own : { keys: [keys[index]], descriptions: [descriptions[index]] };
  });
  const learned = { ...planned.learned, id, options, instructions: instructions ? [instructions] : [] };
  // Two labels that the question lists are no typo, however alike, so only the survey's warnings stay.
  return { ...planned, learned, warnings, reason: "as its question says" };
}
