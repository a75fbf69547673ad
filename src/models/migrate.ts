// The questions of formats 1 and 2, as format 3 has them.

import type { Metadata } from "../gguf/read.js";
import { isGameSource } from "../schema/record.js";
import type { TrainedQuestion } from "./definition.js";
import { FileField, jsonAt } from "./file-checks.js";
import { type Exit, exitOf, type Familiarity, type Signal } from "./policy.js";
import { s2Head } from "./s2/definition.js";

const OLD_KEYS = { topicalFrom: "skycmd.text.topicality_threshold", encoderExits: "skycmd.encoder.exits" };

const gate = (signal: Signal, from: unknown): Familiarity | undefined =>
  from === undefined ? undefined : { weights: [[signal, 1]], from: from as number };

/** They do not say whether a game was trained with legal moves. */
export function assumeLegalOnly(questions: readonly TrainedQuestion[]): void {
  for (const question of questions) if (isGameSource(question.source)) question.legal_only = true;
}

/** s2 kept its exits in several places. The result is yet to be checked, as any file's questions are. */
export function withExits(questions: unknown, metadata: Metadata): object[] {
  const encoder = metadata.has(OLD_KEYS.encoderExits) ? jsonAt(metadata, OLD_KEYS.encoderExits) : undefined;
  const old = new FileField({ questions, encoder });
  const topical = gate("topicality", metadata.get(OLD_KEYS.topicalFrom));
  const all = old.member("questions").list();
  return all.map((question, index) => {
    const { temperatures: _, ...rest } = question.object() as Record<string, unknown>;
    const temperatures = question.member("temperatures").list(1);
    const plain = temperatures.map((own, exit) => ({ ...exitOf(s2Head(exit), own.number()), familiarity: topical }));
    if (encoder === undefined) return { ...rest, exits: plain };

    const mixOf = (exit: string): Exit["mix"] | undefined => {
      const weights = old.member("encoder").member(exit).optional()?.list(all.length)[index].list(2, 2);
      return weights?.map((weight, term) => [term === 0 ? s2Head(plain.length - 1) : "tokens", weight.number()]);
    };
    const [first, second] = [{ mix: mixOf("first"), temperature: 1, familiarity: topical }, mixOf("second")];
    const familiarity = gate("nearness", old.member("encoder").member("on_topic_from").value);
    const deep = second && { mix: [...second, ["text", 1]], temperature: 1, encoder: true, familiarity };
    return { ...rest, exits: deep ? [first, deep] : [first] };
  });
}
