// Options that a question lists, and no row has.
import { listNames, show } from "../base/errors.js";
import { argmax, range } from "../base/statistics.js";
import { optionNames } from "../models/catalog.js";
import { isGameSource, LOG_SOURCE } from "../schema/record.js";
import type { Dataset, DatasetContext } from "./dataset.js";

/** Among many options with few rows each, an encoder learns every name as a row, which then does better. */
const SPARSE = { options: 10, rowsEach: 5 };

/** A choice about text finds them as an open choice finds new ones, by their names and descriptions. */
export function withUntaught(context: DatasetContext, dataset: Dataset, hasEncoder: boolean): Dataset {
  const { rows, inputs } = dataset;
  const taught = dataset.questions.map(() => new Set<number>());
  for (const { question, target } of new Set(rows.flatMap(({ labels }) => labels)))
    taught[question].add(argmax(target));
  const questions = dataset.questions.map((question, index) => {
    const { id, type, source, options, open } = question;
    const untaught = range(options.length).filter((option) => !taught[index].has(option) && option !== open?.none);
    if (open) return { ...question, open: { ...open, untaught } };
    // In a log or a game, an option that was on offer and never taken is not needed.
    if (untaught.length === 0 || type === "noul" || source === LOG_SOURCE || isGameSource(source)) return question;
    if (type !== "choice" || question.item || inputs.texts.length === 0 || context.readsEveryField) {
      const names = untaught.map((option) => optionNames(question)[option]);
      context.warnings.push(`in ${show(id)}, no row has ${listNames(names, 8)}. Add rows for every option.`);
      return question;
    }
    const isSparse = options.length >= SPARSE.options && rows.length < SPARSE.rowsEach * options.length;
    return hasEncoder && isSparse ? question : { ...question, open: { untaught, listed_only: true } };
  });
  return { ...dataset, questions };
}
