// What a link to the Play page holds.
import { link } from "../route.js";
import { SCENES, sceneNamed } from "../scenes/index.js";
import type { Scene } from "../scenes/scene.js";

export const PILOTS = [
  ["model", "Model"],
  ["oracle", "Oracle"],
  ["human", "You"],
] as const;

export interface Settings {
  scene: Scene;
  seed: number;
  pilot: (typeof PILOTS)[number][0];
  /** Without these two, the game's defaults hold. */
  model?: string;
  vetoOn?: boolean;
}

const KEYS = ["game", "seed", "pilot", "model", "veto", "paused"];

export const readSeed = (text: string): number | undefined =>
  /^\d+$/.test(text.trim()) && Number.isSafeInteger(Number(text) + 1) ? Number(text) : undefined;

/** A value that makes no sense gives way to the default, and is named in `faults`. Saved links may call the veto `reflex`. */
export function readSettings(query: URLSearchParams): { settings: Settings; faults: string[] } {
  const faults: string[] = [];
  const given = new Map([...query].map(([key, text]) => [key.toLowerCase().replace(/^reflex$/, "veto"), text]));
  for (const key of given.keys())
    if (!KEYS.includes(key)) faults.push(`The link's “${key.slice(0, 40)}” is none of ${KEYS.join(", ")}.`);
  function read<Value>(key: string, allowed: string, parse: (text: string) => Value | undefined): Value | undefined {
    const text = given.get(key);
    if (text === undefined) return undefined;
    const value = parse(text.trim().toLowerCase());
    if (value === undefined) faults.push(`The link's ${key} is “${text.slice(0, 40)}”, and must be ${allowed}.`);
    return value;
  }
  const settings: Settings = {
    scene: read("game", `one of ${SCENES.map(({ name }) => name).join(", ")}`, sceneNamed) ?? SCENES[0],
    seed: read("seed", "a whole number from 0", readSeed) ?? 1,
    pilot: read("pilot", "model, oracle or human", (text) => PILOTS.find(([key]) => key === text)?.[0]) ?? "model",
    model: given.get("model"),
    vetoOn: read("veto", "on or off", (text) => (text === "on" ? true : text === "off" ? false : undefined)),
  };
  return { settings, faults };
}

export const linkTo = ({ scene, seed, pilot, model, vetoOn }: Settings): string =>
  link("play", {
    game: scene.name,
    seed,
    pilot,
    model,
    veto: vetoOn === undefined ? undefined : vetoOn ? "on" : "off",
  });
