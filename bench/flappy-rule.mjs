// The baseline that a model of Flappy has to be judged against: one line that reads one field.
import { evaluate } from "../dist/games.js";

const rule = { decide: (_game, _question, state) => (Number(/dn (\S+)/.exec(state)[1]) <= 4 ? [1, 0] : [0, 1]) };
const { episodes, mean_score, success_rate, crashes } = evaluate("flappy", rule, { episodes: 300, seed: 2026 });
console.table({ "thrust when dn ≤ 4": { episodes, mean_score, success_rate, crashes } });
