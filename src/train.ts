export { type EvaluateRowsOptions, evaluateRows } from "./train/examine.js";
export { type OpenedTable, type OpenTableOptions, openTable } from "./train/open-table.js";
export { renderReport } from "./train/report/page.js";
export type { Progress, Trained, TrainOptions } from "./train/run.js";
export type { Evaluation, QuestionScores } from "./train/scores.js";
export type { RecordsSummary } from "./train/supervised.js";
export type { Inferred } from "./train/table-dataset.js";
export { type Draft, type GamesSummary, type TrainGamesOptions, trainGames } from "./train/train-games.js";
export { type TrainLogOptions, trainLog } from "./train/train-log.js";
export {
  type RowsSummary,
  type TrainRecordsOptions,
  type TrainRowsOptions,
  trainRecords,
  trainRows,
} from "./train/train-rows.js";
