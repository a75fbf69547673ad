// What the platform offers beyond the web's standards. A page or an edge runtime has none of it, and Node's entry points
// fill it in. Each user of a member says what it does without.
import type { Pool } from "./pool.js";

export interface Platform {
  /** Also knows paths and the names of shipped models. */
  readModel?(location: string | URL, checkShape?: (shape: object) => Promise<void>): Promise<Uint8Array>;
  /** Makes code from strings, which pages and edge runtimes often forbid. */
  compilePairer?(keys: readonly string[]): ((values: ArrayLike<number>) => Record<string, number>) | undefined;
  openPool?(threads?: number): Pool;
  /** Starts a program, and gives it as a game. */
  loadSimulator?(url: URL): Promise<object>;
  /** Also knows folders, and keeps what it downloads. */
  findEncoder?(name: string, options: object): Promise<object>;
}

export const platform: Platform = {};
