// What the playground needs of the package. Its pages are tested in tests/browser.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Pace } from "../../playground/src/flight/pace.js";
import { InputError } from "../../src/index.js";
import { openTable } from "../../src/train.js";
import { buildPlayground } from "../support/build.js";
import { MAIN, ROOT, workshop } from "../support/cli.js";

const { path, succeed, refuse, write } = workshop();

describe("skycmd play", () => {
  let server: ReturnType<typeof spawn>;
  let url: URL;
  beforeAll(async () => {
    buildPlayground();
    server = spawn(process.execPath, [MAIN, "play", "--port", "0"], { stdio: ["ignore", "pipe", "inherit"] });
    const [first] = await Promise.race([once(server.stdout, "data"), once(server, "exit")]);
    expect(String(first), "its first line, or its exit code").toContain("http");
    url = new URL(/http\S+/.exec(first)[0]);
  });
  afterAll(() => server?.kill());

  test("it serves the page and every shipped model, on loopback", async () => {
    expect(url.hostname).toBe("127.0.0.1");
    const page = await fetch(url);
    expect(page.headers.get("content-type")).toMatch(/^text\/html/);
    const script = await fetch(new URL(/src="(.*?\.js)"/.exec(await page.text())[1], url));
    expect(script.headers.get("content-type")).toMatch(/^text\/javascript/);

    const { models } = await (await fetch(new URL("manifest.json", url))).json();
    const shipped = readdirSync(join(ROOT, "models")).filter((file) => file.endsWith(".gguf"));
    expect(models.map(({ name }) => `${name}.gguf`).sort()).toEqual(shipped.sort());
    expect(models[0]).toEqual({ name: "s2-nano", file: "models/s2-nano.gguf", games: ["flappy", "rescue", "dodge"] });
    for (const { file } of models) {
      const served = Buffer.from(await (await fetch(new URL(file, url))).arrayBuffer());
      expect(served.compare(readFileSync(join(ROOT, file))), file).toBe(0);
    }
  });

  test.each(["/nothing.js", "/../../package.json", "/models/..%2fpackage.json", "/%"])(
    "%s is not found",
    async (path) => {
      const [response] = await once(get({ host: url.hostname, port: url.port, path }), "response");
      expect(response.resume().statusCode).toBe(404);
    },
  );

  test("a port in use, a bad port and an empty host are refused", () => {
    expect(refuse(`play --port ${url.port}`)).toMatch(/in use.*--port/);
    expect(refuse("play --port 70000")).toMatch(/port.*65535/);
    expect(refuse(["play", "--host", ""])).toMatch(/host is empty/);
  });

  test("--out writes the same site, and refuses a file as its folder", async () => {
    succeed("play --out site");
    expect(readFileSync(path("site/index.html"), "utf8")).toBe(await (await fetch(url)).text());
    expect(readdirSync(path("site/models"))).toContain("s2-nano.gguf");
    expect(refuse(`play --out ${write("taken", "kept")}`)).toContain("taken");
    expect(readFileSync(path("taken"), "utf8")).toBe("kept");
  });
});

test("the pages import nothing of the package but its public entry points", () => {
  const folder = join(ROOT, "playground/src");
  const imported = readdirSync(folder, { recursive: true })
    .filter((file) => /\.tsx?$/.test(file))
    .flatMap((file) => [...readFileSync(join(folder, file), "utf8").matchAll(/from "(.*?)"/g)].map(([, name]) => name));
  const ours = new Set(imported.filter((name) => /^skycmd|\/(src|dist)\//.test(name)));
  expect([...ours].sort()).toEqual(["skycmd", "skycmd/games", "skycmd/train"]);
});

describe("the pace of a pilot", () => {
  const paceOf = (readings, pace = new Pace(1e6 / 60)) => {
    for (const micros of readings) pace.record(micros);
    return pace;
  };

  test("a clock that ticks every 100 µs or 1 ms still gives 20 µs, whatever one hiccup took", () => {
    for (const tick of [100, 1000]) {
      const readings = Array.from({ length: 250 }, (_, place) => (place % (tick / 20) === 0 ? tick : 0));
      const pace = paceOf([...readings, 80_000]);
      expect([pace.micros, pace.decideEvery]).toEqual([20, 1]);
    }
  });

  test("33 ms a decision is asked on every third frame, and on every one when it is fast again", () => {
    const pace = paceOf(Array(9).fill(33_000));
    expect(pace.decideEvery).toBe(3);
    expect(paceOf(Array(9).fill(24_000), pace).decideEvery).toBe(3);
    expect(paceOf(Array(9).fill(500), pace).decideEvery).toBe(1);
  });
});

describe("openTable", () => {
  test("it shows the rows as text, and trains the model that the command trains", async () => {
    const tickets = join(ROOT, "examples/tickets.csv");
    const table = await openTable(new File([readFileSync(tickets)], "tickets.csv"));
    expect([table.columns, table.rowCount, table.firstRows.length]).toEqual([["message", "team"], 280, 100]);
    expect(table.firstRows[0]).toEqual(["I was charged twice for the same order", "billing"]);
    const { engine } = await table.train({ label: "team" });
    succeed(["train", tickets, "--label", "team", "--threads", "1", "--out", "desk.gguf"]);
    const message = "the app forgot my parcel";
    const { team } = JSON.parse(succeed(["ask", "desk.gguf", message, "--json", "-"]).stdout).answers;
    for (const [key, p] of Object.entries(team.probabilities)) {
      expect(engine.ask(message).team.probabilities[key]).toBeCloseTo(p, 3);
    }
  });

  test("it reads another encoding when told, and refuses what is no file", async () => {
    const file = new File([Buffer.from("dish;kind\r\ncafé;drink\r\n", "latin1")], "menu.csv");
    await expect(openTable(file)).rejects.toThrow(/menu\.csv: this is not UTF-8/);
    expect((await openTable(file, { encoding: "windows-1252" })).firstRows).toEqual([["café", "drink"]]);
    await expect(openTable(file, { encoding: "klingon" })).rejects.toThrow(/no encoding "klingon"/);
    await expect(openTable("menu.csv")).rejects.toThrow(InputError);
  });
});
