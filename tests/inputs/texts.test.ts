import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { range } from "../../src/base/statistics.js";
import { cleanText } from "../../src/inputs/clean-text.js";
import { negatedWords } from "../../src/inputs/negation.js";
import { splitWords } from "../../src/inputs/text-features.js";
import { linesOf } from "../../src/inputs/text-parts.js";

test.each([
  ["Do NOT close my account, please", "close my account"],
  ["I don’t want a refund but a new one", "want a refund"],
  ["No, close it", ""],
  ["I can't close my account", ""],
  ["No cierres mi cuenta", "cierres mi cuenta"],
  ["no puedo cerrar mi cuenta", ""],
  ["Não feche a minha conta", "feche a minha conta"],
  ["quero o saldo no meu cartão", ""],
  ["N'annulez pas le virement", "n ' annulez pas le virement"],
  ["Danke. Bitte kündigen Sie mein Konto nicht", "bitte kundigen sie mein konto"],
  ["ich kann mein Konto nicht kündigen", ""],
  ["je t'écris pour un t-shirt", ""],
])("in %j, the negated words are %j", (text, negated) => {
  const words = splitWords(cleanText(text));
  expect(words.filter((_, index) => negatedWords(words)?.[index]).join(" ")).toBe(negated);
});

describe("the lines of a text", () => {
  const spoken = (text) => linesOf(text, {}).flatMap(({ parts }) => parts);

  test.each([
    "Hi team,\n\nit is late\n\nKind regards,\nAccounts Payable, Example Ltd\n+44 20 0000 0000\nwww.example.com",
    "it is late\r\n\r\nSent from my iPhone",
    "Hola,\nit is late\nMuchas gracias",
    "it is late\nThis email is confidential.\nIf you have received it in error, please delete it.",
  ])("have one that speaks in %j", (text) => expect(spoken(text).map((line) => line.trim())).toEqual(["it is late"]));

  test.each([
    "Lost Parcel\nit is late",
    "it is fine\nSent with a courier two weeks ago, and lost",
    "it is fine\nDisclaimer: the parcel never came",
    "it is fine\nWIN A FREE PRIZE",
  ])("all speak in %j", (text) => expect(spoken(text)).toEqual(text.split("\n")));

  test("go on speaking below a footer", () => {
    expect(spoken("see you\nSent from my iPhone\nclaim your prize")).toEqual(["see you", "claim your prize"]);
  });

  test("are joined where a mail program broke them", () => {
    const first = "the parcel that I ordered from you on the first of the month has";
    expect(spoken(`${first}\nnot come`)).toEqual([`${first} not come`]);
  });

  test("are quoted after a mail program's heading, or behind its marks", () => {
    const quoted = (text) => linesOf(text, {}).map(({ isQuoted }) => isQuoted);
    expect(quoted("it came\nOn Monday, the shop wrote:\nit was sent")).toEqual([false, true, true]);
    expect(quoted("> it was sent\nit came")).toEqual([true, false]);
  });

  test("are read in windows where long, one of which holds any run of half a window", () => {
    fc.assert(
      fc.property(fc.integer({ min: 31, max: 300 }), fc.nat(), (length, seed) => {
        const words = range(length).map((index) => `w${index}`);
        const [{ parts }] = linesOf(words.join(" "), { lengths: [20, 30] });
        const run = words.slice(seed % (length - 6)).slice(0, 7);
        expect(Math.max(...parts.map((part) => splitWords(part).length))).toBeLessThanOrEqual(21);
        expect(parts.some((part) => run.every((word) => splitWords(part).includes(word)))).toBe(true);
      }),
      { seed: 1 },
    );
  });
});

test("an ASCII text has the words that it has beside a foreign one", () => {
  const units = fc.integer({ min: 9, max: 126 }).map((code) => String.fromCharCode(code));
  fc.assert(
    fc.property(fc.string({ unit: units }), (text) => {
      expect([...splitWords(text), "ж"]).toEqual(splitWords(`${text} ж`));
    }),
    { seed: 1 },
  );
});
