// What a visitor has typed into "Try it", and the state and options that it stands for.
import type { Dispatch, StateUpdater } from "preact/hooks";
import type { ModelInfo } from "skycmd";
import { exampleNamed } from "../examples.js";
import { useKept } from "../kept.js";
import type { Option, Table } from "./setup.js";

export type Input = ModelInfo["inputs"][number];
export type Question = ModelInfo["questions"][number];
/** Texts by the name of their input. */
export type Cells = ReadonlyMap<string, string>;
export type Criteria = Record<string, string | null>;

export interface Draft {
  /** An input that is not here has the text of the table's first row. */
  typed: Cells;
  /** The id of the question to ask, if not the first. */
  question?: string;
  /** Of an open choice: the learned options that are not offered, and the new ones that are. */
  withheld: string[];
  added: Option[];
  /** Of a model that compares: whether it ranks several items, which those are, and by which option of a choice. */
  ranks?: boolean;
  items?: Cells[];
  rankBy?: string;
}

export const draftOf = (changes?: Partial<Draft>): Draft => ({ typed: new Map(), withheld: [], added: [], ...changes });

export const useDraft = ({ key, source }: Table): [Draft, Dispatch<StateUpdater<Draft>>] =>
  useKept(`draft:${key}`, draftOf(exampleNamed(source.example?.name)?.tries[0][1]));

/** Undefined if nothing is typed. */
export function stateOf(inputs: readonly Input[], textOf: (input: Input) => string): object | undefined {
  const fields = inputs.flatMap((input) => {
    const text = textOf(input).trim();
    return text === "" ? [] : [[input.name, input.kind === "list" ? text.split(/\n|, /) : text]];
  });
  return fields.length > 0 ? Object.fromEntries(fields) : undefined;
}

export const learnedOptions = ({ keys, options }: Question): Option[] =>
  keys.map((name, index) => ({ name, description: options[index].slice(`${name}: `.length) }));

export function offeredBy({ withheld, added }: Draft, question: Question): Criteria {
  const options = [...learnedOptions(question).filter(({ name }) => !withheld.includes(name)), ...added];
  return Object.fromEntries(
    options.flatMap(({ name, description }) => (name.trim() ? [[name.trim(), description.trim() || null]] : [])),
  );
}
