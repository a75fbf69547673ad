import { expect, test } from "vitest";
import { optionsIn } from "../../playground/src/table/row-options.js";

const NAMES = { timer: null, music: null };
const DESCRIBED = { timer: "Sets a timer, or an alarm", music: "Plays a user's songs" };

test.each([
  ["timer;music;", NAMES],
  [" timer | music", NAMES],
  ["timer, music", NAMES],
  ["timer\r\nmusic", NAMES],
  ['["timer", "music"]', NAMES],
  ["['timer', 'music']", NAMES],
  ["timer: Sets a timer, or an alarm; music: Plays a user's songs", DESCRIBED],
  ["timer: Sets a timer, or an alarm, music: Plays a user's songs", DESCRIBED],
  [JSON.stringify(DESCRIBED), DESCRIBED],
  [`{'timer': 'Sets a timer, or an alarm', 'music': "Plays a user's songs"}`, DESCRIBED],
  [[{ type: "function", function: { name: "timer", description: "Rings" } }], { timer: "Rings" }],
  ["", {}],
])("the playground reads a row's options from %j", (cell, expected) => {
  expect(optionsIn("tools", ["hi", cell], ["text", "Tools"])).toEqual(expected);
});
