// All that the page knows of one game. Nothing outside this folder branches on a game's name.

export interface Frame<View> {
  context: CanvasRenderingContext2D;
  /** In CSS pixels. */
  width: number;
  height: number;
  view: View;
  /** The view one tick earlier, and how far from it to `view` this frame lies, from 0 to 1. */
  before: View;
  blend: number;
  /** The latest views, oldest first, up to `view`. */
  past: readonly View[];
  dark: boolean;
  /** Whether to leave out motion that is only decoration. */
  calm: boolean;
}

export interface Readout {
  label: string;
  value: string;
  /** Draws a small meter, from 0 to 1. */
  level?: number;
}

export interface Scene<View = unknown> {
  name: string;
  title: string;
  goal: string;
  /** What its score counts, as a heading. */
  scoreUnit: string;
  /** What the state text's keys mean. Keys that share a meaning are written together, with spaces between. */
  fields: Record<string, string>;
  ticksPerSecond: number;
  /** Whether a key counts once, counts while it is held, or is a turn that the world waits for. */
  input: "tap" | "hold" | "turn";
  /** The buttons for touch: rows of the session's action keys, with null for a space. */
  pad: (string | null)[][];
  veto: { byDefault: boolean; promise: string };
  /** The game's settings for every session on the page. */
  options?: Record<string, string | number | boolean>;
  /** A training run that suits a tab. `trial` holds the settings that keep each draft's test play short. */
  training: { states: number; rounds: number; trial?: Scene["options"] };
  /** What to say at the end, by outcome. */
  endings: Record<string, string>;
  /** Why the episode ended so, where the ending alone does not say. `before` is the view one tick earlier. */
  cause?(outcome: string, view: View, before: View): string | undefined;
  /** Whether words over the top of the picture would hide the player. */
  isAtTop?(view: View): boolean;
  /** What to tell a person who seems to be stuck. */
  hint?(view: View): string | undefined;
  readouts(view: View): Readout[];
  draw(frame: Frame<View>): void;
}
