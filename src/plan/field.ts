// Fields of plans and missions, whose faults are findings.
import { InputError, show } from "../base/errors.js";
import { type FieldFault, Field as JsonField } from "../schema/field.js";
import { parseJson } from "../schema/json.js";
import { visit } from "../schema/jsonc.js";
import { type BadInputCode, type Finding, finding } from "./findings.js";
import type { LatLon } from "./geometry/projection.js";

/** The validators give this as a violation, and the readers throw it. */
export class Refusal extends InputError {
  constructor(readonly finding: Finding<BadInputCode>) {
    super(finding.message);
  }
}

/** No length, time or count may be larger, so that sums and squares of them stay finite. */
export const LARGEST = 1e12;

/** A field, with the code and the index of the finding that a fault in it gives. */
export class Field extends JsonField {
  constructor(
    value: unknown,
    path: string,
    readonly code: BadInputCode,
    readonly index: number | null = null,
  ) {
    super(value, path);
  }

  protected override child(value: unknown, path: string): this {
    return new Field(value, path, this.code, this.index) as this;
  }

  protected override error({ found, expected, message }: FieldFault): Refusal {
    return new Refusal(finding(this.code, this.index, found, expected, `${message}.`));
  }

  withCode(code: BadInputCode): Field {
    return new Field(this.value, this.path, code, this.index);
  }

  latLon(): LatLon {
    const [lat, lon] = this.list(2, 3);
    return [lat.number(-90, 90), lon.number(-180, 180)];
  }
}

function countKeys(root: unknown): number {
  let keys = 0;
  const open = [root];
  while (open.length > 0) {
    const value = open.pop();
    if (typeof value !== "object" || value === null) continue;
    const members = Object.values(value);
    if (!Array.isArray(value)) keys += members.length;
    for (const member of members) if (typeof member === "object") open.push(member);
  }
  return keys;
}

function refuseRepeatedKey(text: string): void {
  const open: Set<string>[] = [];
  visit(text, {
    onObjectBegin: () => void open.push(new Set()),
    onObjectEnd: () => void open.pop(),
    onObjectProperty: (key, _offset, _length, line) => {
      const keys = open[open.length - 1];
      if (keys.has(key)) throw new InputError(`line ${line + 1}: ${show(key)} is given twice. Keep one of them.`);
      keys.add(key);
    },
  });
}

/** Of a key that is given twice, JSON.parse would keep the last, and drop a limit or a fence. */
export function readJson(text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    // It is slower, but names the line.
    parseJson(text);
    throw error;
  }
  // Each key ends in a quote and a colon, so as many of those as keys spare the slow search.
  if ((text.match(/"\s*:/g)?.length ?? 0) > countKeys(value)) {
    // It refuses a nesting too deep to search.
    parseJson(text);
    refuseRepeatedKey(text);
  }
  return value;
}
