import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { splitLines } from "../../src/data/lines.js";
import { choice, InputError, noul, score, validateRecord, validateRequest } from "../../src/index.js";
import { choiceConfidence, scoreConfidence, toAnswer } from "../../src/schema/answer.js";
import { answerText } from "../../src/schema/answer-text.js";
import { parseJson, stringifyJson, valueText } from "../../src/schema/json.js";
import { renderQuestion } from "../../src/schema/question.js";

const optionsOf = (question) => renderQuestion("q", question).options;

describe("option texts", () => {
  test("a choice drops the descriptions that llama.cpp takes for absent", () => {
    const criteria = { a: null, b: "", c: false, d: 0, e: [], f: {}, g: "text", h: { n: [1, 2.5] }, i: "[]" };
    expect(optionsOf(choice("?", criteria))).toEqual([
      "a",
      "b",
      "c",
      "d",
      "e",
      "f",
      "g: text",
      'h: {"n": [1, 2.5]}',
      "i: []",
    ]);
  });

  test("a score prints every level", () => {
    expect(optionsOf(score("?", ["low", null, ""]))).toEqual(["level 0: low", "level 1: null", "level 2: "]);
  });

  test("a noul is false and then true, whatever order it was given in", () => {
    expect(optionsOf(noul("?"))).toEqual(["false: no, the statement does not hold", "true: yes, the statement holds"]);
    expect(optionsOf(noul("?", { true: "clear", false: "" }))).toEqual([
      "false: no, the statement does not hold",
      "true: clear",
    ]);
  });
});

describe("answers", () => {
  test.each([
    [[0.75, 0.25], 0.5],
    [[0.7, 0.2, 0.1], 0.55],
    [[0.25, 0.25, 0.25, 0.25], 0],
    [[1], 1],
  ])("the confidence of the choice %j is %d", (p, expected) => expect(choiceConfidence(p)).toBeCloseTo(expected, 12));

  test.each([
    [[0.1, 0.7, 0.2], 0.55],
    [[0.5, 0.25, 0.25], 0],
    [[0.05, 0.05, 0.1, 0.2, 0.6], 0.375],
  ])("the confidence of the score %j is %d", (p, expected) => expect(scoreConfidence(p)).toBeCloseTo(expected, 12));

  test("each type has its fields in wire order, with ours last", () => {
    const json = (question, probabilities) => {
      const raw = { question: renderQuestion("q", question), probabilities, abstain: undefined };
      expect(answerText(raw)).toBe(JSON.stringify(toAnswer(raw)));
      return answerText(raw);
    };
    expect(json(choice("?", { up: null, down: null }), [0.25, 0.75])).toBe(
      '{"type":"choice","choice":"down","probabilities":{"up":0.25,"down":0.75},"confidence":0.5,"abstain":false}',
    );
    expect(json(score("?", [{ a: 1 }, null]), [0.25, 0.75])).toBe(
      '{"type":"score","score":0.75,"legend":{"0":{"a":1},"1":null},"probabilities":{"0":0.25,"1":0.75},"confidence":0.5,"abstain":false}',
    );
    expect(json(noul("?"), [0.25, 0.75])).toBe('{"type":"noul","noul":0.75,"abstain":false}');
  });
});

describe("JSON", () => {
  test("key order and number spelling survive", () => {
    const text = '{"30":1.0,"7":1e3,"__proto__":[-0,2.50],"14":12345678901234567890}';
    expect(stringifyJson(parseJson(text))).toBe(text);
  });

  test("it reads what the built-in parser reads", () => {
    fc.assert(
      fc.property(fc.json({ maxDepth: 5 }), (text) => {
        expect(JSON.parse(stringifyJson(parseJson(text)))).toEqual(JSON.parse(text));
      }),
    );
  });

  test.each(["", "{", '{"a":1,}', "[1] 2", "{a:1}", "// x\n1", "NaN"])("%j is refused", (text) => {
    expect(() => parseJson(text)).toThrow(/not valid JSON/);
  });

  test("deep nesting is refused before it can overflow the stack", () => {
    expect(() => parseJson("[".repeat(1e6))).toThrow(/64 levels/);
  });

  test("a value's text is Python's", () => {
    expect(valueText(parseJson('{"a":[1,1.0,1e3,2.50,0.00001,1.5e-7,1e21,null],"b":"é"}'))).toBe(
      '{"a": [1, 1.0, 1000.0, 2.5, 1e-05, 1.5e-07, 1e+21, null], "b": "é"}',
    );
  });
});

describe("requests", () => {
  const shelves = (count) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`shelf_${index}`, null]));
  const asking = (question) => () =>
    validateRequest({ state: "", questions: { mine: { instructions: "?", ...question } } });

  test.each([
    [{ type: "yesno" }, /questions\.mine: "type" must be one of: choice, score, noul/],
    [{ type: "choice" }, /questions\.mine: "criteria" must be a non-empty object/],
    [{ type: "choice", criteria: {} }, /questions\.mine: "criteria" must be a non-empty object/],
    [{ type: "choice", criteria: ["a", "b"] }, /questions\.mine: "criteria" must be a non-empty object/],
    [{ type: "choice", criteria: shelves(4097) }, /questions\.mine: too many options \(4097\).* 4096/],
    [{ type: "noul", criteria: ["x", "y"] }, /questions\.mine: "criteria" must be an object/],
    [{ type: "score", criteria: "low to high" }, /questions\.mine: "criteria" must be an array of 2 to 10/],
    [{ type: "score", criteria: ["one"] }, /2 to 10 levels, but has 1/],
    [{ type: "score", criteria: Array(11).fill("x") }, /2 to 10 levels, but has 11/],
  ])("malformed question %# is refused by name", (question, message) => expect(asking(question)).toThrow(message));

  test("1 and 4,096 options are well formed", () => {
    for (const count of [1, 4096]) expect(asking({ type: "choice", criteria: shelves(count) })).not.toThrow();
  });

  test("a request needs a state and questions", () => {
    expect(() => validateRequest({ state: null, questions: { a: noul("?") } })).toThrow(/"state" must be provided/);
    expect(() => validateRequest({ state: "", questions: {} })).toThrow(/"questions" must be a non-empty object/);
  });

  test("any JSON passes or gets an input error", () => {
    const question = fc.record({
      type: fc.constantFrom("choice", "score", "noul"),
      instructions: fc.jsonValue(),
      criteria: fc.jsonValue(),
    });
    const request = fc.record({
      state: fc.jsonValue(),
      questions: fc.dictionary(fc.string(), fc.oneof(question, fc.jsonValue())),
    });
    const nearlyRight = fc.record({ state: fc.jsonValue(), questions: fc.record({ mine: question }) });
    let passed = 0;
    fc.assert(
      fc.property(fc.oneof(request, nearlyRight, fc.jsonValue()), (value) => {
        try {
          expect(validateRequest(value)).toBe(value);
          passed++;
        } catch (error) {
          if (!(error instanceof InputError)) throw error;
        }
      }),
      { numRuns: 300 },
    );
    expect(passed).toBeGreaterThan(5);
  });
});

describe("records", () => {
  const good = {
    src: "s",
    t: "choice",
    ins: "?",
    opts: ["a", "b: x"],
    state: "v 1",
    target: [0.4, 0.6005],
    split: "train",
  };

  test("the plain shape and the extended one both pass", () => {
    const extended = { ...good, state: { v: 1 }, id: "q", keys: ["a", "b"], group: "g", weight: 2 };
    expect([validateRecord(good), validateRecord(extended)]).toEqual([good, extended]);
  });

  test.each([
    [{ target: [1] }, /1 values for 2 options/],
    [{ target: [0.5, 0.502] }, /sums to 1.002/],
    [{ target: [1.2, -0.2] }, /-0.2/],
    [{ target: [Number.NaN, 1] }, /NaN/],
    [{ target: [null, 1] }, /null/],
    [{ opts: ["a"], target: [1] }, /2 to 4096 options/],
    [{ opts: ["r\u00e9server", "re\u0301server"] }, /twice/],
    [{ t: "score", opts: ["level 1: x", "level 0: y"] }, /starts with "level 0: "/],
    [{ t: "noul", opts: ["true: x", "false: y"] }, /starts with "false: "/],
    [{ split: "dev" }, /"split" must be train, val or test/],
    [{ state: { a: { b: Number.POSITIVE_INFINITY } } }, /"a.b" is Infinity/],
    [{ state: { valueOf: 3 }, keys: ["a"] }, /"keys"/],
    [{ ins: { valueOf: 3 } }, /"ins" must be .* an object/],
    [{ weight: 0 }, /"weight"/],
  ])("%j is refused", (change, message) => expect(() => validateRecord({ ...good, ...change })).toThrow(message));
});

test("lines keep their numbers, whatever their ends and wherever the stream is cut", async () => {
  const text = "a\r\n\r\nbb\rc\n \nd";
  for (let cut = 0; cut <= text.length; cut++) {
    const found = [];
    for await (const lines of splitLines([text.slice(0, cut), text.slice(cut)], "file")) found.push(...lines);
    expect(found.map((line) => `${line.number}${line.text}`)).toEqual(["1a", "3bb", "4c", "6d"]);
  }
});
