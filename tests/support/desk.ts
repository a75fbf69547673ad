// Made-up messages to a library's front desk, put together from parts.
import { createRandom, pick } from "../../src/base/random.js";
import { choice, noul, score } from "../../src/index.js";
import { renderQuestion } from "../../src/schema/question.js";

export const DESK = {
  desk: choice("Which desk takes this?", { loans: "borrowing and renewals", fines: "fees and payments", rooms: null }),
  hurry: score("How soon is it needed?", ["can wait", "this week", "today"]),
  upset: noul("Is the reader upset?"),
};

const THINGS = ["atlas", "novel", "dictionary", "biography", "checkpoint", "cookbook", "comic", "map"];
const TOPICS = {
  loans: [
    "can I keep the % longer",
    "please renew my loan of the %",
    "I would like to borrow the %",
    "extend the due date of my %",
  ],
  fines: [
    "I was charged a late fee for the %",
    "how do I pay the fine on the %",
    "I want to dispute this late fee",
    "refund the penalty for my %",
  ],
  rooms: [
    "I want to book a room",
    "reserve the quiet room for my % club",
    "is a study room free",
    "we need a meeting space with a screen",
  ],
};
const HURRY = [
  ["no rush", "any day next month is fine", "whenever you can"],
  ["by friday please", "some time this week", "in the next few days"],
  ["I need it within the hour", "it is urgent", "right now please"],
];
const MOODS = [
  ["thank you", "all sorted otherwise", "have a nice day", "true, it is my doing"],
  ["I am furious", "this is outrageous", "third wrong notice this year", "what awful service"],
];

export function deskMessages(count, seed = 1) {
  const random = createRandom(seed);
  return Array.from({ length: count }, () => {
    const [desk, hurry, upset] = [pick(random, Object.keys(TOPICS)), pick(random, [0, 1, 2]), random() < 0.5];
    const topic = pick(random, TOPICS[desk]).replace("%", pick(random, THINGS));
    return {
      text: `${topic}, ${pick(random, HURRY[hurry])}, ${pick(random, MOODS[Number(upset)])}`,
      desk,
      hurry,
      upset,
    };
  });
}

/** A record for a question in its wire form, with all the probability on one key. */
export function record(id, question, state, key, extra = {}) {
  const { type, instructions, keys, options } = renderQuestion(id, question);
  const target = keys.map((candidate) => Number(candidate === String(key)));
  return {
    src: "test",
    t: type,
    ins: instructions,
    opts: [...options],
    state,
    target,
    split: "train",
    id,
    keys: [...keys],
    ...extra,
  };
}

export const deskRecords = (count = 400) =>
  deskMessages(count).flatMap((message) =>
    Object.entries(DESK).map(([id, question]) => record(id, question, message.text, message[id])),
  );
