// A model that was trained on a table, and what its figures say.
import { useEffect, useState } from "preact/hooks";
import { Engine } from "skycmd";
import { counted, percent } from "../format.js";
import { loadEngine } from "../models.js";
import type { ResultOf } from "../work/run-job.js";
import type { Plan, Table } from "./setup.js";

export interface TableModel extends ResultOf<"trainTable"> {
  engine: Engine;
  /** What it was trained from. The page may have moved on since. */
  table: Table;
  plan: Plan;
  label: string;
  stamp: string;
}

/** A table has one model for each column that is predicted. */
export const idOf = ({ table, label }: TableModel): string => `${table.key}:${label}`;

export const DEFAULT_TARGET = 0.95;
/** A model that answers less than this share of rows gets a notice. */
const LITTLE_COVERAGE = 0.5;

export const withEngine = async (model: Omit<TableModel, "engine">): Promise<TableModel> => ({
  ...model,
  engine: await loadEngine(model.bytes),
});

export interface Point {
  target: number;
  coverage: number;
  /** Of the answers that do not abstain. Null if there are none. */
  accuracy: number | null;
}

/** A column of tags has a question for each tag, so its figures are means over the questions. */
function pooled(target: number, points: { coverage: number; answered_accuracy: number | null }[]): Point {
  const answered = points.reduce((total, { coverage }) => total + coverage, 0);
  const right = points.reduce((total, point) => total + point.coverage * (point.answered_accuracy ?? 0), 0);
  return { target, coverage: answered / points.length, accuracy: answered > 0 ? right / answered : null };
}

export const trainedTarget = ({ summary }: TableModel): number => Object.values(summary.targets)[0].target_accuracy;

/** What each target would give, lowest first. */
export function curveOf({ summary }: TableModel): Point[] {
  const curves = Object.values(summary.targets).map(({ curve }) => curve);
  return curves[0].map(({ target_accuracy }, index) =>
    pooled(
      target_accuracy,
      curves.map((curve) => curve[index]),
    ),
  );
}

/** The point whose thresholds a model takes for this target. Every figure and the dot come from it. */
export function pointAt(model: TableModel, target: number): Point {
  const curve = curveOf(model);
  return curve.find((point) => point.target >= target) ?? curve[curve.length - 1];
}

export const targetText = (target: number): string => `${Number((100 * target).toFixed(1))}%`;

/** The one thing that is most wrong with a model, if anything is. */
export function verdictOn(model: TableModel, target: number): string {
  const { questions, trained_rows } = model.summary;
  const { coverage } = pointAt(model, target);
  const scores = Object.values(questions);
  const isUseless = scores.every(({ accuracy_ci95, majority_baseline }) => accuracy_ci95[0] <= majority_baseline);
  const lower = curveOf(model).findLast((point) => point.target > 0 && point.coverage >= LITTLE_COVERAGE);
  const { inputs, encoder } = model.engine.info();
  const { isRequests } = model.table;
  const remedies = [
    ...(isUseless ? [isRequests ? "check the answers" : "check the labels and the ticked columns"] : []),
    isRequests ? "give it more requests" : "label more rows",
    ...(inputs.some(({ kind }) => kind === "text") && !encoder ? ["use an “Encoder”"] : []),
    ...(lower && lower.target < target && !isUseless ? [`lower “Target accuracy” to ${targetText(lower.target)}`] : []),
  ];
  const advice = `To improve it, ${new Intl.ListFormat("en-GB", { type: "disjunction" }).format(remedies)}.`;
  if (coverage === 0)
    return `This model never answers. From ${counted(trained_rows, "row")} it cannot promise to be right ${targetText(target)} of the time, so it always abstains. ${advice}`;
  if (isUseless)
    return `Do not rely on this model. As far as these rows show, it is no better than always answering “${scores[0].majority_label}”. ${advice}`;
  if (coverage >= LITTLE_COVERAGE) return "";
  return `This model answers only ${percent(Math.max(coverage, 0.01))} of rows, and abstains on the others. ${advice}`;
}

interface ModelFile {
  bytes: Uint8Array;
  engine: Engine;
}

/** The model's file, with the thresholds of this target in it. */
export async function bytesFor(model: TableModel, target: number): Promise<Uint8Array> {
  if (target === trainedTarget(model)) return model.bytes;
  const chosen = await Engine.load(model.bytes, { targetAccuracy: target });
  return chosen.convert(chosen.info().precision as Parameters<Engine["convert"]>[0]);
}

/** There are no bytes while the file is being written, and the engine of the target before goes on answering. */
export function useRetargeted(model: TableModel, target: number): { bytes?: Uint8Array; engine: Engine } {
  const [made, setMade] = useState<ModelFile & { model: TableModel; target: number }>();
  const isTrained = target === trainedTarget(model);
  useEffect(() => {
    if (isTrained) return;
    let current = true;
    // A slider passes many targets on its way, and a file with an encoder takes a while.
    const timer = setTimeout(async () => {
      const bytes = await bytesFor(model, target);
      const engine = await Engine.load(bytes);
      if (current) setMade({ bytes, engine, model, target });
    }, 100);
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [model, target]);
  if (isTrained) return model;
  if (made?.model !== model) return { engine: model.engine };
  return made.target === target ? made : { engine: made.engine };
}
