// The s1 files and the requests that the races share.
import { GameSession, games } from "../dist/games.js";
import { Engine } from "../dist/index.node.js";
import { s1 } from "../dist/train/s1/family.js";

const session = new GameSession("flappy", 1);

/** Flappy's two questions about the frames of one flight. */
export const requests = Array.from({ length: 40 }, () => ({
  state: session.stepOracle().state_text,
  questions: games.flappy.questions,
}));

/** The pico is the shipped one. The others are untrained, with a tokenizer made in the same way. */
export async function rungFile(arch, precision) {
  const { model } = (await Engine.load("s1-pico")).runtime;
  if (arch === "s1-pico") return model.convert(precision);
  const { inputs, questions } = model.definition;
  const labels = questions.map((_, question) => ({ question }));
  const examples = requests.map(({ state }) => ({ state, labels }));
  const { definition, weights } = s1.begin({ arch, seed: 1, inputs, questions, examples });
  return s1.write(definition, weights, precision);
}
