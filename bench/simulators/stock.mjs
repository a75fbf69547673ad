// A ratio of two numbers that span five orders of magnitude, with a category and a sentence.

import { defineGame } from "../../dist/games.js";
import { score } from "../../dist/index.js";

const NEWS = [
  ["all quiet, nothing to report", 1],
  ["the supplier says that the port is closed this week", 1.6],
  ["marketing plans a big sale soon", 2],
  ["the weather is fine and the roads are open", 1],
];
const DAYS = { bolts: 3, paint: 4.5, milk: 1.8 };

const lacking = ({ kind, news, stock, demand }) => DAYS[kind] * NEWS[news][1] - stock / demand;

export default defineGame({
  name: "stock",
  questions: { order: score("How much should be ordered?", ["nothing", "a day", "three days", "six days"]) },
  start(random) {
    const demand = Math.exp(12 * random() - 3);
    return {
      demand,
      stock: 8 * demand * random(),
      kind: Object.keys(DAYS)[Math.floor(3 * random())],
      news: 0,
      ticks: 0,
    };
  },
  observe: ({ demand, stock, kind, news }) => ({ demand, stock, kind, news: NEWS[news][0] }),
  oracle: (world) => ({ order: [0.5, 2, 4.5].filter((days) => lacking(world) >= days).length }),
  step(world, { order }, random) {
    world.stock += [0, 1, 3, 6][order] * world.demand;
    const reward = -Math.min(3, Math.abs(lacking(world)));
    world.stock = Math.max(0, world.stock - 2 * world.demand * random());
    if (random() < 0.1) world.news = Math.floor(NEWS.length * random());
    return { reward, done: ++world.ticks >= 60 };
  },
});
