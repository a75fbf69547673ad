/** Each use of a seed has its own range of episodes, so no episode is both trained on and scored, whatever the seeds. */
const PURPOSES = ["arena", "records", "training", "selection", "calibration", "report"] as const;

export type Purpose = (typeof PURPOSES)[number];

const EPISODES_PER_PURPOSE = 1e12;
/** The most episodes in one batch of a purpose, and in one arena run. */
export const EPISODES_PER_BATCH = 1e7;

export const firstEpisode = (purpose: Purpose, batch = 0): number =>
  PURPOSES.indexOf(purpose) * EPISODES_PER_PURPOSE + batch * EPISODES_PER_BATCH;
