// Outside Node, s1 comes with the rest, since some bundlers cannot split the code of a web worker.
import { readS1 } from "./s1/file.js";
import { ARCHITECTURE } from "./s1/metadata.js";
import { S1Scorer } from "./s1/scorer.js";

export const loadS1 = async () => ({ ARCHITECTURE, readS1, S1Scorer });
