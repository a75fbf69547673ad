export type { Inferred } from "./datasets/table/dataset.js";
export { type CheckedEvaluation, type EvaluateRowsOptions, evaluateRows } from "./eval/evaluate.js";
export type { Check, Comparison } from "./eval/gates.js";
export type { LabelScores, TagTotals } from "./eval/label-scores.js";
export type { Evaluation, QuestionScores } from "./eval/metrics.js";
export { type Predictions, type PredictRowsOptions, predictRows } from "./eval/predict.js";
export { renderReport } from "./eval/report/page.js";
export { type LabelOptions, type LabelSummary, labelRows, type SavedLabel } from "./labelling/labeller.js";
export { type PickOptions, pickRows } from "./labelling/pick.js";
export type { Target } from "./train/calibrate/thresholds.js";
export type { Draft } from "./train/dagger/policy.js";
export { type GamesSummary, type TrainGamesOptions, trainGames } from "./train/dagger/train-games.js";
export type { ZeroShotSummary } from "./train/encoder/zero-shot.js";
export type { Progress, Trained, TrainOptions } from "./train/run.js";
export type { RecordsSummary } from "./train/supervised/summary.js";
export { type TrainLogOptions, trainLog } from "./train/train-log.js";
export {
  type RowsSummary,
  type TrainRecordsOptions,
  type TrainRowsOptions,
  trainQuestions,
  trainRecords,
  trainRows,
} from "./train/train-rows.js";
export { type OpenedTable, type OpenTableOptions, openTable } from "./workbench/open-table.js";
