import { Tokenizer as PeerTokenizer } from "@huggingface/tokenizers";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { sum } from "../../../src/base/statistics.js";
import { choice, Engine, noul, PromptTooLongError } from "../../../src/index.js";
import { Prompter } from "../../../src/models/s1/prompt.js";
import { tensorAxes, valueCount } from "../../../src/models/s1/shape.js";
import { Tokenizer } from "../../../src/models/s1/tokenizer.js";
import { renderQuestion } from "../../../src/schema/question.js";
import { LADDER } from "../../../src/train/s1/initialize.js";
import { trainTokenizer } from "../../../src/train/s1/train-tokenizer.js";
import { ANSWERS, expectSameResponse, GOLDEN, GOLDEN_BYTES, REQUESTS, tokenizerJson } from "../../support/s1.js";

const engine = await Engine.load(GOLDEN_BYTES);
const GO = choice("Go?", { up: null, down: "sink" });

describe("beside llama.cpp's answers", () => {
  test.each(REQUESTS.slice(0, 25).map((_, line) => line + 1))("golden request %i", (line) => {
    expectSameResponse(engine.systemOne(REQUESTS[line - 1]), ANSWERS[line - 1]);
  });

  test("a state that is too long is refused in llama.cpp's words, and the next is answered", () => {
    const words = JSON.parse(ANSWERS[25]).error.message.match(/input \(329.*256 tokens\)/)[0];
    expect(() => engine.systemOne(REQUESTS[25])).toThrow(words);
    expect(() => engine.systemOne(REQUESTS[25])).toThrow(PromptTooLongError);
    expectSameResponse(engine.systemOne(REQUESTS[0]), ANSWERS[0]);
  });

  test("with truncate it is cut to fit, and only then does the answer say so", async () => {
    const cutting = await Engine.load(GOLDEN_BYTES, { truncate: true });
    const [whole, cut] = [24, 25].map((line) => cutting.systemOne(REQUESTS[line]));
    expectSameResponse(cut, ANSWERS[24]);
    expect(JSON.parse(cut).answers.next.truncated_tokens).toBe(329 - 256);
    expect(whole).not.toContain("truncated");
    const crowd = choice("?", Object.fromEntries(Array.from({ length: 70 }, (_, key) => [`key ${key}`, "a b c"])));
    expect(() => cutting.ask("", { crowd })).toThrow(/questions.crowd: .*The question alone takes/);
  });

  test("the prompt has the expected tokens and markers", () => {
    const prompter = new Prompter(GOLDEN.definition);
    const { before, markers, last } = prompter.frame(renderQuestion("go", GO));
    expect([...before, ...prompter.state("vy 0 dx 36"), last].join(" ")).toBe(
      "2 761 346 30 736 83 35 3 4 656 4 275 758 30 267 273 79 3 733 372 641 302 26 3",
    );
    expect(markers).toEqual([8, 10]);
  });
});

test("JSON text keeps a number's spelling and its keys' order in the prompt", () => {
  const ask = (state) => engine.systemOne(`{"state":${state},"questions":{"go":${JSON.stringify(GO)}}}`);
  expect(ask('{"b":1.0,"2":1e3,"[MASK]":[]}')).toBe(ask(JSON.stringify('{"b": 1.0, "2": 1000.0, " ": []}')));
});

test("the three rungs have their parameter counts", () => {
  const counts = [...LADDER.values()].map((shape) => sum([...tensorAxes(shape).values()].map(valueCount)));
  expect(counts).toEqual([202_305, 1_134_209, 6_630_913]);
  expect(engine.info()).toMatchObject({ family: "s1", n_params: 202_305, n_blocks: 3, max_tokens: 256, questions: [] });
});

test("a file from elsewhere needs questions, and abstains only under a threshold that is given", async () => {
  expect(() => engine.ask("vy 0")).toThrow(/lists no questions/);
  // The answer is down, at 0.60019.
  const abstains = async (abstainBelow) =>
    (await Engine.load(GOLDEN_BYTES, { abstainBelow })).ask("vy 0 dx 36", { go: GO }).go.abstain;
  const settings = [undefined, 0.6, 0.61, { go: 0.61 }, { other: 0.61 }, { go: { up: 0.9 } }, { go: { down: 0.9 } }];
  expect(await Promise.all(settings.map(abstains))).toEqual([false, false, true, true, false, false, true]);
});

test("a word's effect is the fall in log-odds without it", () => {
  const questions = { safe: noul("Safe?") };
  const logOdds = (state) => Math.log(1 / (1 / engine.ask(state, questions).safe.noul - 1));
  const { safe } = engine.explain({ note: "low battery", wind: 3 }, questions);
  const [whole, sign] = [logOdds({ note: "low battery", wind: 3 }), safe.noul > 0.5 ? 1 : -1];
  expect(safe.explanation).toHaveLength(3);
  expect(safe.explanation).toEqual(
    expect.arrayContaining([
      { input: "note", word: "low", effect: expect.closeTo(sign * (whole - logOdds({ note: "battery", wind: 3 })), 9) },
      { input: "wind", effect: expect.closeTo(sign * (whole - logOdds({ note: "low battery" })), 9) },
    ]),
  );
});

describe("the tokenizer", () => {
  const pieces = fc.oneof(
    fc.constantFrom(" ", "  ", "\n", "'s", "the", " drone", "ing", "12", "-", "é", "[SEP]", "aaaa", "🛸", "北"),
    fc.string({ maxLength: 5 }),
  );
  const texts = fc.array(pieces, { maxLength: 20 }).map((parts) => parts.join(""));
  const trained = trainTokenizer(
    new Map(Object.entries({ aaaaa: 9, " drone": 7, " drones": 3, the: 8, thing: 4, 北北: 5 })),
    300,
  );

  test.each([
    ["the golden one", GOLDEN.definition.table],
    ["one that we train", trained],
  ])("%s gives the ids of Hugging Face's", (_, table) => {
    const [ours, peer] = [new Tokenizer(table), new PeerTokenizer(tokenizerJson(table), {})];
    fc.assert(
      fc.property(texts, (text) => {
        expect(ours.encode(text)).toEqual(peer.encode(text, { add_special_tokens: false }).ids);
      }),
      { numRuns: 300 },
    );
  });

  test("training joins the commonest pair each time, and marks the ids that it does not need", () => {
    // ab 5 + 3, then abc 5, then bd 4. The pair of "abd" has become ab + d, with 3. xy is seen once.
    const { tokens, types, merges } = trainTokenizer(new Map(Object.entries({ abc: 5, abd: 3, bd: 4, xy: 1 })), 270);
    expect(merges).toEqual(["a b", "ab c", "b d", "ab d"]);
    expect(tokens.slice(261, 266)).toEqual(["ab", "abc", "bd", "abd", "[unused265]"]);
    expect([types[4], types[264], types[265], tokens.length]).toEqual([3, 1, 5, 270]);
  });

  test("one word of a megabyte is counted and refused", () => {
    expect(() => engine.ask("in".repeat(500_000), { go: GO })).toThrow(/input \(500019 tokens\)/);
  });
});
