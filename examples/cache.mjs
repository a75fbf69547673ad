// Not a game: should a small cache keep the page that it just missed? The oracle reads the requests still to come,
// so a model can only learn the part of its skill that shows in the past.
import { noul } from "skycmd";
import { defineGame } from "skycmd/games";

const SLOTS = 8;
const REQUESTS = 400;

/** A few pages are popular, a visitor's cart comes up often for a while, and most searches never come again. */
function drawRequest(random, time) {
  const kind = random();
  if (kind < 0.45) return `product/${Math.floor(40 * random() * random() * random())}`;
  if (kind < 0.6) return `cart/${Math.floor(time / 50 + random())}`;
  return `search/${Math.floor(5000 * random())}`;
}

function nextUse({ requests, now }, page) {
  const time = requests.indexOf(page, now + 1);
  return time < 0 ? Number.POSITIVE_INFINITY : time;
}

export default defineGame({
  name: "cache",
  questions: { admit: noul("Should this page take the place of the least recently used one?") },
  start: (random) => ({
    requests: Array.from({ length: REQUESTS }, (_, time) => drawRequest(random, time)),
    now: 0,
    cached: new Array(SLOTS).fill("empty/"), // the least recently used first
    seen: {},
  }),
  // A hit leaves nothing to decide.
  locked: ({ requests, now, cached }) => cached.includes(requests[now]),
  observe({ requests, now, cached, seen }) {
    const describe = (page) => ({
      section: page.split("/")[0],
      share: (seen[page]?.count ?? 0) / (now + 1),
      age: seen[page] ? now - seen[page].last : null,
    });
    return { page: describe(requests[now]), victim: describe(cached[0]) };
  },
  oracle: (world) => ({ admit: nextUse(world, world.requests[world.now]) < nextUse(world, world.cached[0]) }),
  step(world, { admit }) {
    const { requests, now, cached, seen } = world;
    const page = requests[now];
    const slot = cached.indexOf(page);
    if (slot >= 0 || admit) world.cached = [...cached.toSpliced(Math.max(0, slot), 1), page];
    seen[page] = { count: (seen[page]?.count ?? 0) + 1, last: now };
    return { reward: slot >= 0 ? 1 : 0, done: ++world.now === REQUESTS };
  },
});
