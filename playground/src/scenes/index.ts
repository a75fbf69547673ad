import { dodge } from "./dodge.js";
import { doom } from "./doom/index.js";
import { flappy } from "./flappy.js";
import { rescue } from "./rescue.js";
import type { Scene } from "./scene.js";

export const SCENES: Scene[] = [flappy, rescue, dodge, doom];

export const sceneNamed = (name: string | null): Scene | undefined => SCENES.find((scene) => scene.name === name);
