// How often the order of a choice's options changes its answer, on states from the model's own play.
// node bench/flips.mjs [MODEL]
import { createRandom, shuffle } from "../dist/base/random.js";
import { GameSession, games } from "../dist/games.js";
import { Engine } from "../dist/index.node.js";

const STATES = 3000;
const engine = await Engine.load(process.argv[2] ?? "s1-pico");
const random = createRandom(1);

function reordered(question) {
  const options = Object.entries(question.criteria);
  for (;;) {
    const other = shuffle(random, [...options]);
    if (other.some((option, place) => option !== options[place]))
      return { ...question, criteria: Object.fromEntries(other) };
  }
}

const table = ["flappy", "rescue", "dodge"].map((game) => {
  const [[id, question]] = Object.entries(games[game].questions);
  const session = new GameSession(game, 2026);
  let [flips, clearFlips] = [0, 0];
  for (let states = 0; states < STATES; ) {
    if (session.done()) session.reset();
    const { decided, state_text } = session.stepAi(engine);
    if (!decided) continue;
    states++;
    const [usual, other] = [question, reordered(question)].map((one) => engine.ask(state_text, { [id]: one })[id]);
    flips += Number(usual.choice !== other.choice);
    clearFlips += Number(usual.probabilities[usual.choice] - usual.probabilities[other.choice] > 0.2);
  }
  const percent = (count) => ((100 * count) / STATES).toFixed(2);
  return { game, "flips %": percent(flips), "of a lead over 0.2, %": percent(clearFlips) };
});
console.table(table);
