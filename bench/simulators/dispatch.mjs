// The least of six ratios, from 19 numbers in a list of objects.

import { defineGame } from "../../dist/games.js";
import { choice } from "../../dist/index.js";

const NAMES = ["a", "b", "c", "d", "e", "f"];

const delay = ({ work, speed, ping }, job) => (work + job) / speed + ping;

export default defineGame({
  name: "dispatch",
  questions: { server: choice("Which server takes the job?", Object.fromEntries(NAMES.map((name) => [name, null]))) },
  start: (random) => ({
    servers: NAMES.map(() => ({ work: 0, speed: 3e5 + 2e6 * random(), ping: 0.5 * random() })),
    job: 1e6,
    ticks: 0,
  }),
  observe: ({ servers, job }) => ({ servers, job }),
  oracle({ servers, job }) {
    const delays = servers.map((server) => delay(server, job));
    return { server: NAMES[delays.indexOf(Math.min(...delays))] };
  },
  step(world, { server }, random) {
    const chosen = world.servers[NAMES.indexOf(server)];
    const reward = -Math.min(3, delay(chosen, world.job));
    chosen.work += world.job;
    for (const each of world.servers) each.work = Math.max(0, each.work - 0.25 * each.speed);
    world.job = -1e6 * Math.log(1 - random());
    return { reward, done: ++world.ticks >= 100 };
  },
});
