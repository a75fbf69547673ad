// Labels under new names. Two that get one name are merged.
import { getOrCreate } from "../base/collections.js";
import { InputError, listNames, show } from "../base/errors.js";
import { option } from "../base/option-names.js";
import { sum } from "../base/statistics.js";
import type { LocatedRecord } from "../data/log.js";
import { type Cell, columnOf, type Table } from "../data/table.js";
import { labelKey } from "../inputs/labels.js";
import { inferSeparators, listItems, splitTags } from "../inputs/tags.js";
import { type LearnedQuestion, optionNames } from "../models/catalog.js";
import { entriesOf, isObject } from "../schema/json.js";
import { renderOption } from "../schema/question.js";
import { recordAsQuestion } from "./records/questions.js";

export interface RenameOptions {
  /** New names for labels, by their old ones. A label that takes another's name is merged into it. */
  rename?: Readonly<Record<string, string>>;
}

export class Renamer {
  readonly #names = new Map<string, string>();
  readonly #unused = new Set<string>();

  constructor({ rename = {} }: RenameOptions) {
    for (const [old, name] of isObject(rename) ? entriesOf(rename) : [["", rename] as const]) {
      if (typeof name !== "string" || !old.trim() || !name.trim())
        throw new InputError(`${option("rename")} needs an old and a new name for each label, but has ${show(name)}.`);
      this.#names.set(labelKey(old), name);
      this.#unused.add(labelKey(old));
    }
  }

  #nameOf = (old: string): string => {
    this.#unused.delete(labelKey(old));
    return this.#names.get(labelKey(old)) ?? old;
  };

  /** For each option its new name, and the option that it is merged into: itself, or one that had that name before. */
  #merge(olds: readonly string[]): { names: string[]; into: number[] } {
    const names = olds.map(this.#nameOf);
    const keys = names.map(labelKey);
    const owners = new Map([...keys.entries()].reverse().map(([index, key]) => [key, index]));
    for (const [index, name] of names.entries()) if (name === olds[index]) owners.set(keys[index], index);
    return { names, into: keys.map((key) => owners.get(key) as number) };
  }

  table(table: Table, labels: readonly string[], tags: readonly string[] = []): Table {
    if (this.#names.size === 0) return table;
    const renamed = (cell: Cell, column: string): Cell => {
      const isIn = (columns: readonly string[]): boolean => columnOf({ columns: [...columns] }, column) >= 0;
      if (cell == null || !(isIn(labels) || isIn(tags))) return cell;
      const olds = isIn(tags) ? splitTags(cell, inferSeparators([cell])) : (listItems(cell) ?? [String(cell)]);
      const names = olds.map(this.#nameOf);
      return names.every((name, index) => name === olds[index]) ? cell : [...new Set(names)];
    };
    return {
      ...table,
      async *rows() {
        for await (const batch of table.rows())
          yield batch.map((row) => ({ ...row, cells: row.cells.map((cell, at) => renamed(cell, table.columns[at])) }));
      },
    };
  }

  records(located: LocatedRecord[]): LocatedRecord[] {
    if (this.#names.size === 0) return located;
    // The records of one wording share their list of options.
    const plans = new Map<string[], { opts: string[]; keys: string[]; parts: number[][] }>();
    return located.map((one) => {
      const { record } = one;
      if (record.t !== "choice") return one;
      const { parts, ...wording } = getOrCreate(plans, record.opts, () => {
        const { keys, descriptions } = recordAsQuestion(record);
        const { names, into } = this.#merge(record.keys ?? keys);
        const kept = [...new Set(into)].sort((first, second) => first - second);
        if (kept.length < 2) throw new InputError(`${one.location}: ${option("rename")} leaves only one option.`);
        const keyOf = (index: number) => (names[index] === record.keys?.[index] ? keys[index] : names[index]);
        return {
          opts: kept.map((index) => renderOption("choice", keyOf(index), descriptions[index])),
          keys: kept.map((index) => names[index]),
          parts: kept.map((index) => [...into.keys()].filter((old) => into[old] === index)),
        };
      });
      const target = parts.map((olds) => sum(olds.map((old) => record.target[old])));
      return { ...one, record: { ...record, ...wording, keys: record.keys && wording.keys, target } };
    });
  }

  /** The questions of a model to go on from. An option that is merged into another keeps its place, and has no key. */
  questions<Question extends LearnedQuestion>(questions: readonly Question[]): Question[] {
    const tags = this.#merge(questions.map(({ id, labels }) => (labels?.tag === id ? id : "")));
    return questions.map((question, index) => {
      const { id, type, labels } = question;
      if (labels?.tag === id) {
        const options = question.options.map((own) => (tags.into[index] === index ? own : { ...own, keys: [] }));
        return { ...question, options, id: tags.into[index] === index ? tags.names[index] : id };
      }
      if (type !== "choice" && !labels) return question;
      const olds = optionNames(question);
      const { names, into } = this.#merge(olds);
      const options = question.options.map((own, option) => {
        if (into[option] !== option) return { ...own, keys: [] };
        return type === "choice" && names[option] !== olds[option] ? { ...own, keys: [names[option]] } : own;
      });
      return { ...question, options, ...(labels && { labels: { ...labels, values: names } }) };
    });
  }

  /** For when all has been read. The old names stay as aliases, so that `eval` reads the files that have them. */
  finish(questions: readonly LearnedQuestion[]): void {
    if (this.#unused.size > 0) {
      const known = listNames(new Set(questions.flatMap(optionNames)), 12);
      throw new InputError(`there is no label ${listNames(this.#unused)} to rename. The labels are ${known}.`);
    }
    for (const { labels } of questions)
      for (const [old, name] of this.#names)
        labels?.aliases?.[labels.values.map(labelKey).indexOf(labelKey(name))]?.push(old);
  }
}
