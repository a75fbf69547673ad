// The models that a page can pick: those of the manifest, and those dropped in or trained since the tab was opened.
import { useEffect, useState } from "preact/hooks";
import { Engine } from "skycmd";
import { GameSession } from "skycmd/games";
import { messageOf } from "./format.js";
import { gamesOf, type Manifest } from "./manifest.js";
import type { Scene } from "./scenes/scene.js";
import { siteFile } from "./site-file.js";

export interface Model {
  name: string;
  games: string[];
  load(): Promise<Engine>;
}

const MAX_BYTES = 512 * 2 ** 20;
const WARM_UP = { bursts: 60, burstMs: 5, burstTicks: 500 };

const own = new Map<string, Model>();
let manifest: Promise<Manifest> | undefined;
const engines = new Map<string, Promise<Engine>>();

export async function loadEngine(source: string | Uint8Array | ArrayBuffer): Promise<Engine> {
  if (typeof WebAssembly === "undefined") {
    throw new Error("this browser has no WebAssembly. Turn it on, or use a current browser.");
  }
  return Engine.load(source);
}

async function fetchManifest(): Promise<Manifest> {
  const text = await (await siteFile("manifest.json")).text();
  try {
    const found: Manifest = JSON.parse(text);
    if (found.version === 1 && Array.isArray(found.models)) return found;
  } catch {}
  throw new Error("manifest.json: it is not a list of models. Reload the page.");
}

export function readManifest(): Promise<Manifest> {
  manifest ??= fetchManifest().catch((error) => {
    manifest = undefined;
    throw error;
  });
  return manifest;
}

function download(file: string): Promise<Engine> {
  const engine = engines.get(file) ?? loadEngine(file);
  engines.set(file, engine);
  // A failure is not kept, so that the next pick tries again.
  engine.catch(() => engines.delete(file));
  return engine;
}

/** Offers a model on the Play page until the tab is closed. One whose name is taken gets a number. */
export function keepModel(fileName: string, engine: Engine): Model {
  let name = fileName;
  for (let copy = 2; own.has(name); copy++) name = fileName.replace(/\.gguf$/, ` (${copy}).gguf`);
  const model = { name, games: gamesOf(engine), load: async () => engine };
  if (model.games.length === 0) {
    throw new Error(`${fileName} is a model, but it learned none of these games. Train a pilot on the Train page.`);
  }
  own.set(name, model);
  return model;
}

export async function openModelFile(file: File): Promise<Model> {
  let engine: Engine;
  try {
    if (file.size > MAX_BYTES) {
      throw new Error(
        `it has more than ${MAX_BYTES / 2 ** 20} MiB, the limit for a tab. Check that it is the right file.`,
      );
    }
    engine = await loadEngine(await file.arrayBuffer());
  } catch (error) {
    throw new Error(`${file.name}: ${messageOf(error)}`);
  }
  return keepModel(file.name.endsWith(".gguf") ? file.name : `${file.name}.gguf`, engine);
}

export interface Choice {
  /** Every model that plays the game. */
  offered: Model[];
  /** Without these two, the oracle plays. */
  model?: Model;
  engine?: Engine;
  /** Why the model that was wanted is not the one that plays. */
  notice?: string;
}

/** The wanted model if it loads, or else the first that does. */
async function choose(game: string, wanted: string | undefined): Promise<Choice> {
  let unlisted: string | undefined;
  const shipped = await readManifest().then(
    ({ models }) =>
      models.map(
        ({ name, file, games }): Model => ({
          name: own.has(name) ? `${name} (included)` : name,
          games,
          load: () => download(file),
        }),
      ),
    (error) => {
      unlisted = messageOf(error);
      return [];
    },
  );
  const offered = [...shipped, ...own.values()].filter(({ games }) => games.includes(game));
  const first = offered.filter(({ name }) => name === wanted);
  const absent = wanted && first.length === 0 ? `This tab has no model “${wanted}” for this game.` : undefined;
  let failed: string | undefined;
  for (const model of new Set([...first, ...offered])) {
    try {
      const reason = failed ?? absent;
      return { offered, model, engine: await model.load(), notice: reason && `${reason} ${model.name} plays instead.` };
    } catch (error) {
      failed ??= messageOf(error);
    }
  }
  const reason = failed ?? unlisted ?? "none of the shipped models has learned this game.";
  return { offered, notice: `No model loaded, so the oracle plays: ${reason}` };
}

/**
 * At one decision a frame, the browser would take minutes to optimise the code that decides. A few thousand decisions
 * in short bursts get it there at once.
 */
async function warmUp(engine: Engine, { name, options }: Scene, wanted: () => boolean): Promise<void> {
  const session = new GameSession(name, 0, options);
  for (let burst = 0, slow = 0; burst < WARM_UP.bursts && wanted(); burst++) {
    const end = performance.now() + WARM_UP.burstMs;
    // The count ends a burst where the clock is too coarse to.
    for (let tick = 0; tick < WARM_UP.burstTicks && performance.now() < end; tick++) {
      if (session.done()) session.reset();
      const { decided, micros } = session.stepAi(engine);
      if (decided) slow = micros > 1000 * WARM_UP.burstMs ? slow + 1 : 0;
      // A model that is this slow every time spends it in the kernels, and more would only stall the page.
      if (slow > 2) return;
    }
    await new Promise((resume) => setTimeout(resume, WARM_UP.burstMs));
  }
}

/** The wanted model, or else the game's default. Undefined while it loads. */
export function useModel(scene: Scene, wanted?: string): Choice | undefined {
  const game = scene.name;
  const [made, setMade] = useState<{ game: string; wanted?: string; choice: Choice }>();
  useEffect(() => {
    let current = true;
    choose(game, wanted).then((choice) => {
      if (!current) return;
      setMade({ game, wanted, choice });
      // A model that fails here fails in the flight too, which says so.
      if (choice.engine) warmUp(choice.engine, scene, () => current).catch(() => {});
    });
    return () => {
      current = false;
    };
  }, [game, wanted]);
  return made?.game === game && made.wanted === wanted ? made.choice : undefined;
}
