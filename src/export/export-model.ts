import { InputError, show } from "../base/errors.js";
import { option } from "../base/option-names.js";
import type { Engine } from "../models/engine.js";
import { typesModule } from "./types/module.js";

const TARGETS = ["types"] as const;

export type ExportTarget = (typeof TARGETS)[number];

export interface ExportOptions<Target extends ExportTarget = ExportTarget> {
  to: Target;
}

export interface Exported<Target extends ExportTarget = ExportTarget> {
  /** The file to write. */
  content: Target extends "onnx" ? Uint8Array : string;
  warnings: string[];
}

/** Writes a model for other programs. */
export function exportModel<Target extends ExportTarget>(
  engine: Engine,
  options: ExportOptions<Target>,
): Exported<Target>;
export function exportModel(engine: Engine, { to }: ExportOptions): Exported {
  if (!TARGETS.includes(to))
    throw new InputError(`the target must be one of ${TARGETS.join(", ")}, but is ${show(to)}.`);
  const { model } = engine.runtime;
  if (model.definition.questions.length === 0)
    throw new InputError(
      `this model lists no questions of its own to export. Train it on yours with ${option("from")}.`,
    );
  return { content: typesModule(model), warnings: [] };
}
