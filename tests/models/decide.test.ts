// The rules of a policy, on scores that are made by hand. A state is the key of its scores.
import { describe, expect, test } from "vitest";
import { decide } from "../../src/models/decide.js";
import { bindQuestion } from "../../src/models/scores.js";

const { log } = Math;
const exit = (head, more = {}) => ({ mix: [[head, 1]], temperature: 1, ...more });
const SURE = [0.9, 0.06, 0.04];
const OTHER = [0.06, 0.9, 0.04];
const UNSURE = [0.4, 0.35, 0.25];

/** Each state has the probabilities of its heads, and may have findings, signals, lines, and those of its known values. */
function scoresOf(states) {
  let [own, value] = [undefined, undefined];
  return {
    read: (state) => (own = states[state]),
    inspect: () => ({ applies: true, doubts: [], text: "message", isGibberish: false, ...own.found }),
    addLogits(into, _bound, head, weight) {
      for (const [option, share] of (own.values?.[value] ?? own[head]).entries()) into[option] += weight * log(share);
    },
    measure: (bound) => Object.assign(bound.signals, own.signals),
    parts: () =>
      own.lines && {
        input: "message",
        lines: own.lines.map((text) => ({ text, parts: text === "regards" ? [] : [text], isQuoted: text[0] === ">" })),
        stateWith: (text) => text,
      },
    substitute([[, tried]], work) {
      value = tried;
      work();
      value = undefined;
    },
  };
}

function ask(state, policy = {}, { others = {}, legal = undefined } = {}) {
  const whole = { exits: [exit("a")], exit_threshold: 1, abstain_below: [0.8, 0.8, 0.8], ...policy };
  const bound = bindQuestion({}, { question: 0, options: [0, 1, 2] }, whole);
  bound.legal = legal;
  decide(scoresOf({ state, ...others }), "state", [bound]);
  return { ...bound, p: [...bound.probabilities], code: bound.abstain?.code };
}
const near = (values) => values.map((value) => expect.closeTo(value, 9));

test("an answer is held against the threshold of its own option", () => {
  expect(ask({ a: SURE })).toMatchObject({ p: near(SURE), code: undefined, certainty: expect.closeTo(0.9, 9) });
  expect(ask({ a: SURE }, { abstain_below: [0.95, 0, 0] })).toMatchObject({ code: "low_confidence", isStopped: false });
  expect(ask({ a: OTHER }, { abstain_below: [0.95, 0, 0] }).code).toBeUndefined();
  expect(ask({ a: OTHER }, { out_of_scope: 1 })).toMatchObject({ code: "out_of_scope", isStopped: true });
});

test("heads are mixed as logits, and then divided by the temperature", () => {
  const exits = [
    {
      mix: [
        ["a", 4],
        ["b", 2],
      ],
      temperature: 2,
    },
  ];
  expect(ask({ a: [1, 2, 3], b: [6, 1, 10] }, { exits }).p).toEqual(near([0.06, 0.04, 0.9]));
});

describe("exits", () => {
  const two = (encoder) => ({ exits: [exit("a"), exit("b", { encoder })], exit_threshold: 0.85 });

  test("the first that reaches τ answers", () => {
    expect(ask({ a: SURE, b: OTHER }, two(false)).exit).toBe(0);
    expect(ask({ a: UNSURE, b: OTHER }, two(false))).toMatchObject({ exit: 1, p: near(OTHER) });
    expect(ask({ a: SURE, b: OTHER }, { ...two(false), exit_threshold: 1 }).exit).toBe(1);
    expect(ask({ a: UNSURE, b: OTHER }, { ...two(true), exit_threshold: 0 }).exit).toBe(0);
  });

  test("an encoder also gets what would abstain, unless there is no text", () => {
    const strict = { abstain_below: [0.95, 0.8, 0.8] };
    expect(ask({ a: SURE, b: OTHER }, { ...two(false), ...strict }).exit).toBe(0);
    expect(ask({ a: SURE, b: OTHER }, { ...two(true), ...strict })).toMatchObject({ exit: 1, code: undefined });
    expect(ask({ a: SURE, b: OTHER, found: { isGibberish: true } }, two(true))).toMatchObject({
      exit: 1,
      code: undefined,
    });
    expect(ask({ a: UNSURE, found: { text: undefined } }, two(true)).exit).toBe(0);
  });
});

test("familiarity scales the certainty, and its floor stops an answer at any threshold", () => {
  const judged = (unseen, more, thresholds = [0.8, 0.8, 0.8]) =>
    ask(
      { a: SURE, signals: { unseen } },
      { exits: [exit("a", { familiarity: { weights: [["unseen", -2]], ...more } })], abstain_below: thresholds },
    );
  expect(judged(0.5, { bias: 1 })).toMatchObject({
    p: near(SURE),
    certainty: expect.closeTo(0.45, 9),
    abstain: { code: "unfamiliar_text", input: "message" },
  });
  expect(judged(0.5, { bias: 1 }, [0.4, 0, 0]).code).toBeUndefined();
  expect(judged(0.5, { from: -0.9 }, [0, 0, 0]).code).toBe("unfamiliar_text");
  expect(judged(0.4, { from: -0.9 }).code).toBeUndefined();
});

test("a doubtful value counts only where the answer hangs on it", () => {
  const found = (code) => ({ text: undefined, doubts: [{ field: 0, values: 2, reason: { code, input: "price" } }] });
  expect(ask({ a: SURE, values: [SURE, SURE], found: found("out_of_range") }).code).toBeUndefined();
  expect(ask({ a: SURE, values: [SURE, OTHER], found: found("out_of_range") })).toMatchObject({
    p: near(SURE),
    code: "out_of_range",
    isStopped: true,
  });
  const gap = ask({ a: OTHER, values: [SURE, UNSURE], found: found("missing_input") }, { required: [] });
  expect(gap).toMatchObject({ p: near([0.65, 0.205, 0.145]), code: "missing_input", isStopped: false });
});

test("a model that favours an option that is not offered abstains, unless it never learned the others", () => {
  const legal = Uint8Array.of(0, 1, 1);
  const state = { a: [0.9, 0.09, 0.01] };
  expect(ask(state, {}, { legal })).toMatchObject({ p: near([0, 0.9, 0.1]), code: "not_offered" });
  expect(ask(state, { legal_only: true }, { legal }).code).toBeUndefined();
  expect(ask({ a: [0.3, 0.63, 0.07] }, {}, { legal }).code).toBeUndefined();
});

test("an answer that rests on negated words abstains", () => {
  expect(ask({ a: SURE, signals: { negated: 0.6 } }, { negated_from: 0.5 }).abstain).toEqual({
    code: "negated",
    input: "message",
  });
  expect(ask({ a: SURE, signals: { negated: 0.4 } }, { negated_from: 0.5 }).code).toBeUndefined();
});

describe("a text of several lines", () => {
  const others = {
    sure: { a: SURE },
    other: { a: OTHER },
    vague: { a: [0.33, 0.34, 0.33] },
    "> sure": { a: SURE },
    "not sure": { a: SURE, signals: { negated: 1 } },
  };
  const askLines = (whole, lines, policy = {}) =>
    ask({ a: whole, lines }, { mixed_from: 0.7, negated_from: 0.5, ...policy }, { others });

  test.each([
    ["agree", SURE, ["sure", "vague"], undefined],
    ["disagree", SURE, ["other", "sure"], "mixed_text"],
    ["negate each other", SURE, ["sure", "not sure"], "mixed_text"],
    ["only say it in a quotation", SURE, ["vague", "> sure"], "mixed_text"],
    ["are drowned by a last one that says nothing", UNSURE, ["sure", "vague"], undefined],
    ["are drowned by a first one", UNSURE, ["vague", "sure"], "low_confidence"],
  ])("that %s", (_, whole, lines, code) => expect(askLines(whole, lines).code).toBe(code));

  test("is answered without its courtesies, unless that would give it the default answer", () => {
    expect(askLines(OTHER, ["sure", "regards"])).toMatchObject({ p: near(SURE), code: undefined });
    expect(askLines(OTHER, ["sure", "regards"], { default_option: 0 }).code).toBe("mixed_text");
  });

  test("may disagree as much as training's did, and a tag need not be true of every line", () => {
    expect(askLines(SURE, ["other", "sure"], { mixed_from: 0.95 }).code).toBeUndefined();
    expect(askLines(SURE, ["other", "sure"], { mixed_from: undefined }).code).toBeUndefined();
    expect(askLines(OTHER, ["other", "sure"], { is_tag: true }).code).toBeUndefined();
    expect(askLines(SURE, ["sure", "other"], { is_tag: true }).code).toBe("mixed_text");
  });

  test("is mixed where it has too many to look through", () => {
    expect(askLines(SURE, Array(256).fill("sure")).code).toBeUndefined();
    expect(askLines(SURE, Array(257).fill("sure")).code).toBe("mixed_text");
  });
});
