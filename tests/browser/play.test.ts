import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { GameSession, games } from "../../dist/games.js";
import { Engine } from "../../dist/index.node.js";
import { ROOT } from "../support/cli.js";
import {
  alerts,
  button,
  dropFile,
  eventually,
  figures,
  isInView,
  LAPTOP,
  manualFrames,
  openSite,
  PHONE,
  pickFile,
  region,
  stateText,
  ticks,
} from "../support/site.js";

const { visit, succeed, path } = openSite();
const NANO = readFileSync(join(ROOT, "models/s2-nano.gguf"));
const manual = { before: (page) => page.addInitScript(manualFrames) };

const modelName = (page) => region(page, "Model info").locator("dd").first().textContent();
const showFrames = (page, count, milliseconds) => page.evaluate(([n, ms]) => showFrames(n, ms), [count, milliseconds]);
const pressAll = (page, keys) =>
  page.evaluate((all) => {
    for (const key of all) {
      for (const type of ["keydown", "keyup"]) dispatchEvent(new KeyboardEvent(type, { key, code: key }));
    }
  }, keys);
const step = (page, count) => pressAll(page, Array(count).fill("."));
const coloursOnCanvas = (page) =>
  page.locator("canvas").evaluate((canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return new Set(new Uint32Array(data.buffer)).size;
  });

describe.each(Object.keys(games))("%s", (game) => {
  test("a link restores the seed, and the page shows what the model answers in Node", async () => {
    const page = await visit(`play?game=${game}&seed=42&pilot=model&veto=on&paused`);
    const engine = await Engine.load(await modelName(page));
    const session = new GameSession(game, 42, game === "flappy" ? { shield: true } : {});
    const last = Array.from({ length: 13 }, () => session.stepAi(engine)).at(-1);
    await step(page, 13);

    await eventually(() => ticks(page)).toBe(13);
    expect(await stateText(page)).toBe(last.state_text);
    expect(await figures(page, "Action")).toEqual([last.action, last.executed]);
    const bars = await page.locator(".bars li").allTextContents();
    expect(bars).toEqual(last.probs.map(({ key, p }) => `${key}${(100 * p).toFixed(0)}%`));
    const gauges = await page.locator(".gauge b").allTextContents();
    expect(gauges).toEqual(
      [last.secondary, ...last.others].map(({ type, value, max }) =>
        type === "score" ? `${value.toFixed(1)}/${max}` : `${(100 * value).toFixed(0)}%`,
      ),
    );
    expect(JSON.parse(await page.locator(".model pre").textContent())).toEqual(engine.info());
    expect(await coloursOnCanvas(page)).toBeGreaterThan(100);
    expect(await alerts(page)).toEqual([]);

    const explained = (await region(page, "Guide").locator("dt").allTextContents()).join(" ").split(" ");
    expect(explained.sort()).toEqual(
      last.state_text
        .split(" ")
        .filter((_, place) => place % 2 === 0)
        .sort(),
    );
  });

  test("a person's keys give the episode that they give in Node", async () => {
    const session = new GameSession(game, 7);
    const codes = session.humanKeys();
    const actions = Object.keys(codes).filter((action) => codes[action].length > 0 && action !== "abort");
    const keys = [];
    for (let tick = 0; tick < 300 && !session.done(); tick++) {
      const action = tick % 23 === 0 || game === "rescue" ? actions[(tick + (tick >> 2)) % actions.length] : "";
      session.stepHuman(action);
      keys.push(action ? codes[action][0] : ".");
    }
    const page = await visit(`play?game=${game}&seed=7&pilot=human&paused`);
    await page.getByText("Paused").waitFor();
    await pressAll(page, keys);
    await eventually(() => ticks(page)).toBe(keys.length);
    expect(await stateText(page)).toBe(session.observe());
    expect(await page.locator(".ending").count()).toBe(Number(session.done()));

    const engine = await Engine.load(await modelName(page));
    const [advice] = Object.values(engine.ask(session.observe(), games[game].questions));
    expect(await page.locator(".bars .top bdi").textContent()).toBe(advice.choice);
    expect(await page.locator(".gauge b").allTextContents()).not.toContain("–");
  });
});

test("physics keeps its rate on any display, at any speed, and does not race after a gap", async () => {
  // The shield lets nothing end the episode.
  const page = await visit("play?game=flappy&veto=on", manual);
  await modelName(page);
  await showFrames(page, 2, 10);
  const ticksIn = async (count, milliseconds) => {
    await page.keyboard.press("p");
    await page.keyboard.press("p");
    const before = await ticks(page);
    await showFrames(page, count, milliseconds);
    await page.keyboard.press("p");
    await page.keyboard.press("p");
    return (await ticks(page)) - before;
  };
  // With the clock stopped, a busy machine cannot cut a frame's work short.
  await page.evaluate(() => Object.assign(performance, { now: () => 0 }) && undefined);
  for (const hertz of [24, 60, 144]) expect(Math.abs((await ticksIn(hertz, 1000 / hertz)) - 60)).toBeLessThanOrEqual(1);
  expect(await ticksIn(1, 60_000)).toBeLessThanOrEqual(16);
  await page.getByLabel("Speed").selectOption("4");
  await page.locator("h1").click({ force: true });
  expect(Math.abs((await ticksIn(30, 1000 / 60)) - 120)).toBeLessThanOrEqual(1);
});

test("a model that overruns the frame is asked less often", async () => {
  const page = await visit("play?game=flappy&veto=on&paused");
  await modelName(page);
  await step(page, 20);
  expect((await figures(page, "Timing"))[2]).toBe("1");
  // A step reads the clock before and after, so each now takes 30 ms: three frames at 12.5 ms of each.
  await page.evaluate(() => {
    let now = 0;
    performance.now = () => 30 * now++;
  });
  await step(page, 20);
  await eventually(async () => (await figures(page, "Timing"))[2]).toBe("3");
  await page.getByText("overruns the frame").waitFor();
});

test.each([
  ["a phone", PHONE],
  ["a laptop", LAPTOP],
])("on %s, a veto shows on the picture and in the panel, until it is off", async (_, screen) => {
  const session = new GameSession("rescue", 1);
  let [presses, report] = [1, session.stepHuman("south")];
  for (; !report.vetoed; presses++) report = session.stepHuman("south");

  const page = await visit("play?game=rescue&seed=1&pilot=human&paused", screen);
  await page.getByText("Paused").waitFor();
  await pressAll(page, Array(presses).fill("ArrowDown"));
  await eventually(() => figures(page, "Action")).toEqual(["south", report.executed]);
  expect(await region(page, "Action").textContent()).toContain(`Veto at tick ${presses}: ${report.veto_reason}`);

  const banner = page.locator(".screen .banner");
  expect(await banner.textContent()).toContain(report.veto_reason);
  expect([await isInView(banner), await isInView(page.locator(".pad"))]).toEqual([true, true]);

  await page.getByLabel("Veto", { exact: true }).uncheck();
  await eventually(() => region(page, "Action").textContent()).toContain("The veto is off");
  expect(await banner.count()).toBe(0);
  await page.getByLabel("Veto", { exact: true }).check();
  await eventually(() => region(page, "Action").textContent()).toContain(`Veto at tick ${presses}`);
  await page.getByLabel("Veto", { exact: true }).uncheck();
  await eventually(() => page.url()).toMatch(/&veto=off$/);
  await pressAll(page, ["ArrowDown"]);
  await page.getByRole("heading", { name: "Crashed" }).waitFor();
  await page.getByText("flew into a rock").waitFor();
});

test("an abstention shows its reason, and that the game's fallback ran", async () => {
  const engine = await Engine.load("s2-nano", { abstainBelow: 0.999 });
  const bytes = engine.convert("f32");
  const [session, loaded] = [new GameSession("dodge", 1), await Engine.load(bytes)];
  let [steps, report] = [1, session.stepAi(loaded)];
  for (; !report.abstain_reason && !report.done; steps++) report = session.stepAi(loaded);
  expect(report).toMatchObject({ abstain_reason: { code: "low_confidence" }, fallback: true });

  const page = await visit("play?game=dodge&seed=1&paused");
  await page.getByText("The model has not abstained.").waitFor();
  await pickFile(page, "shy.gguf", bytes);
  await eventually(() => page.getByLabel("Model", { exact: true }).inputValue()).toBe("shy.gguf");
  await step(page, steps);
  await page.getByText(`Abstained at tick ${steps}: it is not sure enough. The game's fallback`).waitFor();
  expect(await page.locator(".screen .banner").textContent()).toMatch(/^Fallback: the model abstained/);
});

test("a crash gives its cause, and taps that go on through it do not press the card's buttons", async () => {
  const page = await visit("play?game=flappy&seed=5&pilot=human&paused", PHONE);
  await page.getByText("Paused").waitFor();
  const setClock = (now) => page.evaluate((own) => Object.assign(performance, { now: () => own }) && undefined, now);
  await setClock(0);
  await step(page, 100);
  await page.getByText("The drone hit the ground.").waitFor();
  for (const now of [400, 800, 1200]) {
    await setClock(now);
    await button(page, "Next seed").tap();
  }
  expect(await page.getByLabel("Seed").inputValue()).toBe("5");
  await setClock(2000);
  await button(page, "Next seed").tap();
  await eventually(() => page.getByLabel("Seed").inputValue()).toBe("6");
});

test("Dodge by hand says what to press once the drone has stopped", async () => {
  const page = await visit("play?game=dodge&seed=1&pilot=human&paused");
  await page.getByText("Paused").waitFor();
  const session = new GameSession("dodge", 1);
  let steps = 0;
  for (; !session.done(); steps++) session.stepHuman("");
  await step(page, steps - 10);
  await page.getByText("The drone has stopped. Go over").waitFor();
  await step(page, 10);
  await page.getByText("stood still for five seconds").waitFor();
});

test("after Speed or Seed, the keys fly the game again", async () => {
  const page = await visit("play?game=rescue&pilot=human&paused");
  const [speed, seed] = [page.getByLabel("Speed"), page.getByLabel("Seed")];
  const fliesTo = async (tick) => {
    await page.keyboard.press("ArrowDown");
    await eventually(() => ticks(page)).toBe(tick);
  };
  await speed.focus();
  await speed.selectOption("2");
  await fliesTo(1);
  await speed.dispatchEvent("pointerdown");
  await speed.focus();
  await fliesTo(2);
  expect(await speed.inputValue()).toBe("2");
  await seed.fill("9");
  await page.keyboard.press("Enter");
  await eventually(() => ticks(page)).toBe(0);
  await fliesTo(1);
});

test("the address sets the veto, and a seed counts as it is typed", async () => {
  const page = await visit("play?game=rescue&veto=off&paused");
  await region(page, "Action").getByText("The veto is off").waitFor();
  await page.getByLabel("Seed").fill("9");
  await eventually(() => page.url()).toMatch(/seed=9&pilot=model&veto=off$/);
  await eventually(() => stateText(page)).toBe(new GameSession("rescue", 9).observe());
});

test.each([
  ["rescue", ".pad button"],
  ["flappy", "canvas"],
])("in %s, a scroll that starts on a control scrolls, and makes no move", async (game, control) => {
  const page = await visit(`play?game=${game}&pilot=human&paused`, PHONE);
  await modelName(page);
  const { x, y, width, height } = await page.locator(control).first().boundingBox();
  const touch = await page.context().newCDPSession(page);
  const at = (rise) => [{ x: x + width / 2, y: y + height / 2 - rise }];
  await touch.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: at(0) });
  for (const rise of [30, 60, 90])
    await touch.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: at(rise) });
  await touch.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  await eventually(() => page.evaluate(() => scrollY)).toBeGreaterThan(0);
  expect(await ticks(page)).toBe(0);
});

test("a key that was not pressed is not shown as a request", async () => {
  const page = await visit("play?game=flappy&pilot=human&paused");
  await page.getByText("Paused").waitFor();
  await page.keyboard.press("Space");
  await eventually(() => figures(page, "Action")).toEqual(["thrust", "thrust"]);
  await page.keyboard.press(".");
  await eventually(() => figures(page, "Action")).toEqual(["none", "glide"]);
});

test("the keyboard alone sets a game up and flies it, and the address follows", async () => {
  const page = await visit("play?paused");
  const tabTo = async (target) => {
    for (let presses = 0; !(await target.evaluate((element) => element === document.activeElement)); presses++) {
      expect(presses).toBeLessThan(40);
      await page.keyboard.press("Tab");
    }
  };
  await tabTo(button(page, "Rescue"));
  await page.keyboard.press("Enter");
  await tabTo(page.getByLabel("Seed"));
  await page.keyboard.type("31");
  await page.keyboard.press("Enter");
  await tabTo(button(page, "You"));
  await page.keyboard.press("Space");
  await eventually(() => page.url()).toMatch(/#\/play\?game=rescue&seed=31&pilot=human$/);
  await page.keyboard.press("Space");
  await eventually(() => figures(page, "Action")).toEqual(["hover", "hover"]);
  await page.keyboard.press("n");
  await eventually(() => page.url()).toContain("seed=32");

  await page.reload();
  await eventually(() => stateText(page)).toBe(new GameSession("rescue", 32).observe());
  expect(await button(page, "You").getAttribute("aria-pressed")).toBe("true");
});

test("fingers play: a tap on the picture or the pad, and a held button", async () => {
  const page = await visit("play?game=flappy&pilot=human&paused", PHONE);
  await page.locator("canvas").tap();
  await eventually(() => figures(page, "Action")).toEqual(["thrust", "thrust"]);
  await button(page, "Doom").tap();
  await button(page, "turn left").tap();
  await eventually(() => figures(page, "Action")).toEqual(["turn_left", "turn_left"]);

  await button(page, "forward").dispatchEvent("pointerdown");
  await step(page, 10);
  await eventually(() => figures(page, "Action")).toEqual(["forward", "forward"]);
  await button(page, "forward").dispatchEvent("pointerup");
  await step(page, 10);
  await eventually(() => figures(page, "Action")).toEqual(["none", "wait"]);
});

test("a dropped model flies, in a game that it knows", async () => {
  succeed("train --game dodge --states 200 --rounds 0 --threads 1 --arch s2-pico --out mine.gguf");
  const page = await visit("play?game=flappy");
  await modelName(page);
  await dropFile(page, "<i>mine.gguf", readFileSync(path("mine.gguf")));
  await page.getByRole("heading", { name: "Dodge" }).waitFor();
  await eventually(() => page.getByLabel("Model", { exact: true }).inputValue()).toBe("<i>mine.gguf");
  await eventually(() => ticks(page)).toBeGreaterThan(6);
  expect(await page.locator("i").count()).toBe(0);
});

describe("bad input", () => {
  test("a wrong, cut or empty file is named, and the model before it flies on", async () => {
    succeed(["train", join(ROOT, "examples/tickets.csv"), "--label", "team", "--threads", "1", "--out", "desk.gguf"]);
    const page = await visit("play?paused");
    for (const [name, content, message] of [
      ["photo.png", "\x89PNG".repeat(40), /^photo\.png: .*not a GGUF/],
      ["cut.gguf", NANO.subarray(0, NANO.length - 999), /^cut\.gguf: .*(cut|truncated|ends)/],
      ["empty.gguf", "", /^empty\.gguf: .*(empty|not a GGUF)/],
      ["desk.gguf", readFileSync(path("desk.gguf")), /^desk\.gguf is a model, but it learned none of these games/],
    ]) {
      await pickFile(page, name, content);
      await eventually(() => alerts(page)).toEqual([expect.stringMatching(message)]);
    }
    expect(await modelName(page)).toBe("s2-nano");
  });

  test.each([
    ["a refused download", "**/*.gguf", (route) => route.fulfill({ status: 503 }), /s2-nano\.gguf: .*503/],
    ["a broken connection", "**/*.gguf", (route) => route.abort(), /s2-nano\.gguf: the download failed/],
    ["a cut download", "**/*.gguf", (route) => route.fulfill({ body: NANO.subarray(0, 5000) }), /s2-nano\.gguf: /],
    ["a page in place of the manifest", "**/manifest.json", (route) => route.fulfill({ body: "<html>" }), /manifest/],
  ])("after %s, the oracle plays", async (_, files, answer, message) => {
    const page = await visit("play?game=rescue", { failing: true, before: (page) => page.route(files, answer) });
    await eventually(() => alerts(page)).toEqual([expect.stringMatching(message)]);
    expect((await alerts(page))[0]).toMatch(/^No model loaded, so the oracle plays/);
    await eventually(() => ticks(page)).toBeGreaterThan(0);
  });

  test.each([".gguf", "manifest.json"])(
    "a download of %s that hangs is given up, and the oracle plays",
    async (name) => {
      const hang = (end) => {
        const real = fetch;
        window.fetch = (url, options) =>
          String(url).endsWith(end)
            ? new Promise((_, reject) => options.signal.addEventListener("abort", () => reject(options.signal.reason)))
            : real(url, options);
      };
      const before = (page) => Promise.all([page.clock.install(), page.addInitScript(hang, name)]);
      const page = await visit("play?game=doom&paused", { before });
      await page.getByText("Loading the model…").waitFor();
      await eventually(async () => {
        await page.clock.fastForward(31_000);
        return alerts(page);
      }).toEqual([expect.stringMatching(/the oracle plays.*stalled/)]);
    },
  );

  test("when one model fails to load, the next one plays", async () => {
    const models = ["gone", "s2-nano"].map((name) => ({ name, file: `models/${name}.gguf`, games: ["flappy"] }));
    const before = (page) => page.route("**/manifest.json", (route) => route.fulfill({ json: { version: 1, models } }));
    const page = await visit("play?paused", { failing: true, before });
    await eventually(() => alerts(page)).toEqual([expect.stringMatching(/gone\.gguf: .*404.* s2-nano plays instead/)]);
  });

  test("a link's bad values are named as text, and give way to the defaults", async () => {
    const page = await visit("play?game=<b>pong&seed=-1&pilot=Oracle&vetto=off&paused");
    await eventually(() => alerts(page)).toEqual([expect.stringMatching(/“vetto”.*game is “<b>pong”.*seed is “-1”/)]);
    await eventually(() => page.url()).toMatch(/game=flappy&seed=1&pilot=oracle$/);
    await page.getByLabel("Seed").fill("1.5");
    await page.keyboard.press("Enter");
    await eventually(() => alerts(page)).toEqual([expect.stringContaining("A seed is a whole number")]);
  });
});
