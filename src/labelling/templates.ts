// Texts that are one template with other names, dates or numbers in it. A second label for one teaches little.
import type { Inputs } from "../inputs/inputs.js";
import type { State } from "../schema/state.js";
import { readColumns } from "../train/supervised/columns.js";
import { clusterRows, textSimilarity, wordsWithoutNumbers } from "../train/supervised/similar-rows.js";

/** The share of their words that two such texts have in common. Training's near copies must share rare words, and these do not. */
const MIN_SHARED = 0.6;

/** For each row, the first of its template. A row with no text is its own. */
export function findTemplates({ inputs, rows }: { inputs: Inputs; rows: readonly { state: State }[] }): Int32Array {
  const texts = readColumns({ inputs, rows }).filter(({ kind }) => kind === "text");
  const words = rows.map(
    (_, row) => new Set(texts.flatMap(({ strings, values }) => wordsWithoutNumbers(strings[values[row]] ?? ""))),
  );
  const areNear = (first: number, second: number): boolean => {
    const shared = [...words[first]].filter((word) => words[second].has(word)).length;
    return shared > 0 && shared >= MIN_SHARED * (words[first].size + words[second].size - shared);
  };
  return clusterRows(Int32Array.from(rows.keys()), { keysOf: textSimilarity(texts, rows.length).keysOf, areNear });
}
