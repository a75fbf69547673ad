// The one walk from a state to the values of a model's inputs.
import { InputError } from "../base/errors.js";
import { instantText } from "../data/dates.js";
import { type FieldValue, forEachField, joinList, Unreadable, type WalkOptions } from "../schema/state.js";
import { Comparisons, comparedColumns } from "./comparisons.js";
import { type Inputs, inputNames } from "./inputs.js";
import { forEachPart, type ListInput } from "./lists.js";
import { describeUnreadable, type Reading, readValue, type ValueFormat } from "./values.js";

export type Described = Pick<Inputs, "formats" | "dates" | "lists" | "comparisons" | "rarities">;

/** Gives `visit` each value under the name of the input that reads it: a number as one, a date as ISO 8601 text. */
export class InputReader {
  /** It holds the compared values of the last state. Their figures are visited last. */
  readonly comparisons: Comparisons | undefined;
  readonly #formats: Map<string, ValueFormat>;
  readonly #lists: Map<string, ListInput>;
  readonly #walk: WalkOptions;

  /** A list that is given for one of `names` is one value, its items joined. */
  constructor(
    { formats, dates, lists, comparisons, rarities }: Described,
    names: Iterable<string>,
    private readonly visit: (name: string, value: Reading) => void,
  ) {
    const plainDates = dates.map((name): ValueFormat => ({ name, kind: "date" }));
    this.#formats = new Map([...plainDates, ...formats].map((format) => [format.name, format]));
    this.#lists = new Map(lists.map((list) => [list.name, list]));
    this.comparisons = comparisons && rarities && new Comparisons(comparisons, rarities);
    const joined = new Set([...names, ...comparedColumns(comparisons)]);
    this.#walk = {
      onGap: (path) => visit(path, undefined),
      onUnreadable: visit,
      onList: (path, items) => {
        const list = this.#lists.get(path);
        if (list) this.#readList(list, items);
        else if (joined.has(path)) this.#readValue(path, joinList(items));
        else if (items.length === 0) visit(path, undefined);
        return list !== undefined || joined.has(path);
      },
    };
  }

  static of(inputs: Inputs, visit: (name: string, value: Reading) => void): InputReader {
    return new InputReader(inputs, inputNames(inputs), visit);
  }

  read(state: unknown): void {
    this.comparisons?.values.clear();
    forEachField(state, this.#lists.size > 0 ? this.#readValueOrItem : this.#readValue, this.#walk);
    this.comparisons?.forEachFigure(this.visit);
  }

  #readList(list: ListInput, items: readonly unknown[]): void {
    if (this.comparisons?.columns.has(list.name)) this.comparisons.values.set(list.name, joinList(items));
    forEachPart(list, items, this.#readValue);
  }

  /** A lone value where a list belongs is a list of one. */
  readonly #readValueOrItem = (path: string, value: FieldValue, isInstant?: boolean): void => {
    const list = this.#lists.get(path);
    if (list) this.#readList(list, value === "" ? [] : [value]);
    else this.#readValue(path, value, isInstant);
  };

  readonly #readValue = (path: string, value: FieldValue, isInstant?: boolean): void => {
    const format = this.#formats.get(path);
    const isDate = format?.kind === "date";
    const reading = format ? readValue(format, (isDate && isInstant && instantText(Number(value))) || value) : value;
    if (isDate && reading instanceof Unreadable)
      throw new InputError(`${describeUnreadable(path, reading)} Write a date as 2024-01-31, or 2024-01-31T09:30.`);
    if (this.comparisons?.columns.has(path) && reading !== undefined && !(reading instanceof Unreadable))
      this.comparisons.values.set(path, reading);
    this.visit(path, reading);
  };
}
