// Fits that lack some of the labels. The rows of those labels then stand for subjects that training never had.
import { groupBy } from "../../base/collections.js";
import { createRandom, shuffle } from "../../base/random.js";
import { argmax, clamp, range } from "../../base/statistics.js";
import type { Dataset } from "../../datasets/dataset.js";
import { type Splits, trainingRows } from "./splits.js";

/** Each fit lacks one in this many of a question's labels. */
const PARTS = 4;
/** Labels differ in how well they pass for others, so a question needs about this many left out. More cost a fit each. */
const ENOUGH = { labels: 15, rows: 1500 };
/** With fewer rows, fits are quick, and every label has its turn, as it does for an open choice. */
const FEW_ROWS = 2000;
const MAX_FITS = 8;

/** `questions` are those to leave labels out of. Each fit serves one of them, or several where there are many. */
export function planLeftOut(
  { rows, questions: all }: Dataset,
  splits: Splits,
  questions: readonly number[],
  seed: number,
): Splits["leftOut"] {
  const random = createRandom(seed, 4);
  const fitted = trainingRows(splits).filter((row) => !rows[row].finalOnly);
  const members = shuffle(random, Array.from(fitted));
  const labelOf = (row: number, question: number): number => {
    const label = rows[row].labels.find((own) => own.question === question);
    return label?.weight ? argmax(label.target) : -1;
  };
  const turns = questions.flatMap((question) => {
    const byLabel = groupBy(members, (row) => labelOf(row, question));
    const labels = [...byLabel.keys()].filter((label) => label >= 0 && label !== all[question].out_of_scope);
    if (labels.length < 3) return [];
    const parts = Math.min(PARTS, shuffle(random, labels).length);
    const wanted =
      members.length < FEW_ROWS || all[question].open
        ? parts
        : Math.ceil(ENOUGH.labels / Math.ceil(labels.length / parts));
    return range(clamp(Math.min(wanted, Math.floor(MAX_FITS / questions.length)), 1, parts)).map((part, _, used) => {
      const absent = labels.filter((_, index) => index % parts === part);
      const own = absent.map((label) => byLabel.get(label) as number[]);
      const each = Math.ceil(((all[question].open ? 2 : 1) * ENOUGH.rows) / used.length / absent.length);
      const options = range(all[question].options.length).filter((option) => !absent.includes(option));
      const strangers = own.flatMap((group) =>
        group.filter((row) => splits.copyOf[row] === row && !rows[row].fitOnly).slice(0, each),
      );
      return { question, options, strangers, dropped: own.flat() };
    });
  });
  return [...groupBy(turns, (turn) => turns.indexOf(turn) % MAX_FITS).values()]
    .map((own) => {
      const dropped = new Set(own.flatMap((turn) => turn.dropped));
      return {
        rows: fitted.filter((row) => !dropped.has(row)),
        heldOut: new Int32Array(0),
        strangers: own,
      };
    })
    .filter((fit) => fit.rows.length > 1);
}
