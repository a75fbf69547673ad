export type { Progress, Trained, TrainOptions } from "./train/run.js";
export { type GamesSummary, type TrainGamesOptions, trainGames } from "./train/train-games.js";
export { type RecordsSummary, trainRecords } from "./train/train-records.js";
