import { listNames } from "../../base/errors.js";
import { count } from "../../base/format.js";
import type { Inferred } from "../../datasets/table/dataset.js";
import { formatTable } from "./output.js";

/** What training made of a table's columns. */
export function inferredTable({ inputs, compared = [], left_out, questions, skipped, notes }: Inferred): string {
  const optionsOf = ({ type, values }: Inferred["questions"][number]): string => {
    if (type === "noul") return values[1] === "true" ? "true or false" : `true is ${listNames([values[1]])}`;
    return type === "score" ? `levels ${listNames(values)}` : `${values.length} options: ${listNames(values, 6)}`;
  };
  return formatTable([
    ...inputs.map(({ name, kind }) => ["input", name, kind]),
    ...compared.map(({ left, right }) => ["compared", left.join(" + "), `with ${right.join(" + ")}`]),
    ...left_out.map(({ name, reason }) => ["left out", name, reason]),
    ...questions.map((question) => [
      "question",
      question.id,
      `${question.type}, ${optionsOf(question)}${question.reason && ` (${question.reason})`}`,
    ]),
    ...skipped.map(({ reason, rows, first }) => [
      "skipped",
      `${count(rows)} ${rows > 1 ? "rows" : "row"}`,
      `${reason} (${rows > 1 ? "the first is " : ""}${first})`,
    ]),
    ...notes.map((text) => ["note", "", text]),
  ]).trimEnd();
}
