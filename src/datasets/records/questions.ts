// Works out which records ask one question, and which of their options are one option.

import { getOrCreate, groupBy, Partition, ranked } from "../../base/collections.js";
import { InputError, listNames } from "../../base/errors.js";
import { normalize } from "../../base/names.js";
import { range, tally } from "../../base/statistics.js";
import type { LearnedQuestion } from "../../models/catalog.js";
import { NOUL_KEYS, type RenderedQuestion, renderOption } from "../../schema/question.js";
import { type DecisionRecord, isGameSource, LOG_SOURCE } from "../../schema/record.js";
import type { Label } from "../dataset.js";
import { openChoice } from "./open-choice.js";

const MAX_QUESTIONS = 2048;
/** More sets of options than this under one wording are taken for paraphrases, and not for different policies. */
const MAX_POLICIES = 8;

interface OptionText {
  key: string;
  description: string | null;
}

/** Undoes `renderOption`. Only a canonical key can tell a colon inside a key from the one after it. */
function splitOption({ t, opts, keys }: DecisionRecord, index: number): OptionText {
  const text = normalize(opts[index]);
  const canonical = keys && normalize(keys[index]);
  const keyed = t === "choice" && canonical !== undefined && (text === canonical || text.startsWith(`${canonical}: `));
  const colon = text.indexOf(": ", keyed ? canonical.length : 0);
  if (colon < 0) return { key: text, description: null };
  const key = t === "choice" ? text.slice(0, colon) : t === "score" ? String(index) : NOUL_KEYS[index];
  return { key, description: t === "noul" && text === renderOption(t, key, null) ? null : text.slice(colon + 2) };
}

/** Records of one question, with a name for each of their options that is the same for one option in all of them. */
interface Draft {
  id: string | undefined;
  records: DecisionRecord[];
  namesOf(record: DecisionRecord): readonly string[];
  isOpen?: boolean;
}

const byIndex = ({ opts }: DecisionRecord): string[] => opts.map((_, index) => String(index));
const byText = ({ opts }: DecisionRecord): string[] => opts.map((text) => normalize(text));
const setOf = (names: readonly string[]): string => JSON.stringify(names.toSorted());
/** A log's options with other descriptions are another policy, unless their answers were found to agree. */
const policyOf = (record: DecisionRecord & { joinedTo?: string[] }): string =>
  setOf(byText({ ...record, opts: record.joinedTo ?? record.opts }));

/** Takes options that share a key or a description for one, if that leaves every record with the same options. */
function linkSynonyms(records: readonly DecisionRecord[]): Draft["namesOf"] | undefined {
  const partition = new Partition<string>();
  for (const record of records) {
    for (const index of record.opts.keys()) {
      const { key, description } = splitOption(record, index);
      if (description !== null) partition.join(`key ${key}`, `description ${description}`);
    }
  }
  const namesOf = (record: DecisionRecord): string[] =>
    record.opts.map((_, index) => partition.find(`key ${splitOption(record, index).key}`));
  const names = namesOf(records[0]);
  const consistent =
    new Set(names).size === names.length && records.every((record) => setOf(namesOf(record)) === setOf(names));
  return consistent ? namesOf : undefined;
}

function draftQuestions(records: DecisionRecord[], isOpen: boolean): Draft[] {
  const { id, t, src } = records[0];
  const split = (namesOf: Draft["namesOf"], setName = (record: DecisionRecord) => setOf(namesOf(record))): Draft[] =>
    [...groupBy(records, setName).values()].map((part) => ({ id: id ?? undefined, records: part, namesOf }));
  if (t !== "choice") return id == null ? split(byIndex, (record) => setOf(byText(record))) : split(byIndex);
  const byKey = ({ keys = [] }: DecisionRecord): string[] => keys.map((key) => normalize(key));
  const hasKeys = records.every(({ keys }) => keys != null);
  const policies = split(hasKeys ? byKey : byText);
  const namesOf = !hasKeys && (id != null || policies.length > MAX_POLICIES) ? linkSynonyms(records) : undefined;
  const differ = !namesOf && policies.length > (src === LOG_SOURCE ? 1 : MAX_POLICIES);
  const closed = namesOf ? split(namesOf) : src === LOG_SOURCE ? split(hasKeys ? byKey : byText, policyOf) : policies;
  const opens = isOpen || ((differ || closed.length > MAX_POLICIES) && !isGameSource(src));
  return opens ? [{ id: id ?? undefined, records, namesOf: byText, isOpen: true }] : closed;
}

function describe({ records, namesOf, isOpen }: Draft, id: string): LearnedQuestion {
  const [first] = records;
  const names = namesOf(first);
  const indices = new Map(names.map((name, index) => [name, index]));
  const instructions = new Map<string, number>();
  const options = names.map(() => ({
    keys: new Map<string, number>(),
    descriptions: new Map<string | null, number>(),
  }));
  for (const record of records) {
    tally(instructions, normalize(record.ins));
    if (isOpen) continue;
    namesOf(record).forEach((name, index) => {
      const { key, description } = splitOption(record, index);
      const option = options[indices.get(name) as number];
      // A record's canonical key is what answers should be called, however rare it is among the texts.
      if (record.t === "choice" && record.keys) tally(option.keys, normalize(record.keys[index]));
      tally(option.keys, key);
      tally(option.descriptions, description);
    });
  }
  return {
    id,
    source: first.src,
    type: first.t,
    instructions: ranked(instructions),
    options: options.map(({ keys, descriptions }) => ({ keys: ranked(keys), descriptions: ranked(descriptions) })),
  };
}

/** Sources that ask the very same question, such as two months of one export, teach one question. */
function joinSources(records: readonly DecisionRecord[]): Map<string, DecisionRecord[]> {
  const partition = new Partition<string>();
  const homeOf = ({ src, id, t, ins }: DecisionRecord): string =>
    JSON.stringify(id == null ? [t, normalize(ins)] : [t, src, id]);
  const homes = groupBy(records, homeOf);
  const claims = new Map<string, string>();
  for (const [home, members] of homes) {
    for (const { id, t, ins } of members) {
      if (id != null)
        partition.join(
          getOrCreate(claims, JSON.stringify([t, id, normalize(ins)]), () => home),
          home,
        );
    }
  }
  const joined = groupBy(homes, ([home]) => partition.find(home));
  return new Map([...joined].map(([root, parts]) => [root, parts.flatMap(([, members]) => members)]));
}

export interface RecordQuestions {
  questions: LearnedQuestion[];
  /** A record's question, and its target in that question's option order. */
  labelOf(record: DecisionRecord): Label;
}

export function findQuestions(records: readonly DecisionRecord[], isOpen = false): RecordQuestions {
  const drafts = [...joinSources(records).values()].flatMap((own) => draftQuestions(own, isOpen));
  if (drafts.length > MAX_QUESTIONS) {
    const sources = listNames(new Set(drafts.map((draft) => draft.records[0].src)), 5);
    throw new InputError(
      `the records (of ${sources}) ask ${drafts.length} different questions, and a model learns up to ${MAX_QUESTIONS}. Give the wordings of one question one "id", and put what changes from record to record in the state.`,
    );
  }
  const taken = new Map<string, number>();
  const openLabels = new Map<DecisionRecord, Label>();
  const questions = drafts.map((draft, question): LearnedQuestion => {
    const { src } = draft.records[0];
    const id = draft.id ?? src;
    const count = tally(taken, JSON.stringify([src, id]));
    const learned = describe(draft, count === 1 ? id : `${id}.${count}`);
    if (!draft.isOpen) return learned;
    const { labels, ...open } = openChoice(draft.records, draft.records.map(recordAsQuestion));
    for (const [index, record] of draft.records.entries()) openLabels.set(record, { ...labels[index], question });
    return { ...learned, ...open };
  });
  const questionOf = new Map(
    drafts.flatMap(({ records }, question) => records.map((record) => [record, question] as const)),
  );
  const indices = drafts.map(
    ({ records, namesOf }) => new Map(namesOf(records[0]).map((name, index) => [name, index])),
  );
  return {
    questions,
    labelOf(record) {
      const open = openLabels.get(record);
      if (open) return open;
      const question = questionOf.get(record) as number;
      const total = record.target.reduce((sum, p) => sum + p, 0);
      const target = range(record.opts.length);
      drafts[question].namesOf(record).forEach((name, index) => {
        target[indices[question].get(name) as number] = record.target[index] / total;
      });
      return { question, target, weight: 1 };
    },
  };
}

/** A record's question, as an engine is asked it. */
export function recordAsQuestion(record: DecisionRecord): RenderedQuestion {
  const { id, src, t: type, ins: instructions, opts: options } = record;
  const parts = options.map((_, index) => splitOption(record, index));
  return {
    id: id ?? src,
    type,
    instructions,
    keys: parts.map(({ key }) => key),
    descriptions: parts.map(({ description }) => description),
    options,
  };
}
