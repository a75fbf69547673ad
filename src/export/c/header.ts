// One C99 header: first the names that a program uses, then the model's constants and the code that runs them.
import { hideCategory, isHidden } from "../../inputs/categories.js";
import { fieldSalt } from "../../inputs/text-features.js";
import { type ExportedField, UNKNOWN_WORD } from "../fields.js";
import { shortest } from "../float32.js";
import { EXPORT_MARK } from "../mark.js";
import type { ExportedQuestion, PortableModel } from "../portable.js";
import { quotedInComment } from "../text.js";
import { BLOCK, KERNELS, NO_BLOCK, PLATFORM } from "./kernels.js";
import { Names, wordsOf } from "./names.js";
import { ANSWERING, EXPECTED_LEVEL, LOOKUP, READING } from "./runtime.js";
import { array, floatLiteral, tables } from "./tables.js";

/** C99 promises no longer literal. */
const MAX_LITERAL_BYTES = 4095;

/** In ASCII, so that no compiler's character set changes it, and with no `?` to make a trigraph. */
function stringLiteral(text: string): string {
  const bytes = [...new TextEncoder().encode(text).subarray(0, MAX_LITERAL_BYTES)];
  const spell = (byte: number): string => {
    const character = String.fromCharCode(byte);
    return /[ !#->@-[\]-~]/.test(character) ? character : `\\${byte.toString(8).padStart(3, "0")}`;
  };
  return `"${bytes.map(spell).join("")}"`;
}

/** The name as the model has it, where the identifier does not show it. */
const original = (identifier: string, name: string): string[] => (identifier === name ? [] : [quotedInComment(name)]);

const comment = (parts: readonly string[]): string => (parts.length > 0 ? ` /* ${parts.join(": ")} */` : "");

function fieldMember({ name, knots, categories }: ExportedField, member: string): string {
  const ends = [knots[0], knots.at(-1)].map((knot = 0) => shortest(knot));
  const kinds = [
    ...(knots.length > 0 ? [`${ends.join(" to ")} in training`] : []),
    ...(categories.length > 0 ? ["a category's code"] : []),
  ];
  return `  float ${member};${comment([...original(member, name), kinds.join(", or ") || "not read"])}`;
}

function categoryConstants({ categories }: ExportedField, member: string, names: Names): string[] {
  return categories
    .filter(({ key }) => !isHidden(key))
    .map(({ key, code }) => {
      const literal = code < 0 ? `(${floatLiteral(code)})` : floatLiteral(code);
      return `#define ${names.constant(`${member}_${wordsOf(key)}`)} ${literal}${comment(original(wordsOf(key), key))}`;
    });
}

function questionDeclarations(
  { id, type, options }: ExportedQuestion,
  member: string,
  answer: string,
  names: Names,
): string {
  const constants = options.map((option, index) => {
    const constant = `${names.constant(`${member}_${wordsOf(option)}`)} = ${index}${index + 1 < options.length ? "," : ""}`;
    return `  ${constant}${comment(original(wordsOf(option), option))}`;
  });
  const own = {
    choice: "",
    score: "\n  float score; /* the expected level */",
    noul: "\n  float noul; /* the probability of true */",
  };
  return `/* The ${type} ${quotedInComment(id)}. */
enum {
${constants.join("\n")}
};

typedef struct {
  int abstain; /* if it is not 0, do not act on the rest */
  int choice; /* the likeliest option */${own[type]}
  float probabilities[${options.length}];
} ${answer};

static inline const char *${names.global(`${member}_name`)}(int option) {
  static const char *const names[] = {${options.map(stringLiteral).join(", ")}};
  return option >= 0 && option < ${options.length} ? names[option] : "";
}`;
}

function derivedMembers({ type, options }: ExportedQuestion, member: string): string[] {
  const answer = `answers->${member}`;
  return [
    ...(type === "score" ? [`${answer}.score = $_expected_level(${answer}.probabilities, ${options.length});`] : []),
    ...(type === "noul" ? [`${answer}.noul = ${answer}.probabilities[1];`] : []),
  ];
}

const lookupDeclaration = (field: ExportedField, name: string): string =>
  `/* The code of a category of ${quotedInComment(field.name)}, from its text in UTF-8. Letters beyond ASCII must be in lower case. */
static inline float ${name}(const char *text);`;

function lookupFunction({ categories }: ExportedField, name: string): string {
  const hashes = categories.map(
    ({ key }) => `${Number.parseInt((isHidden(key) ? key : hideCategory(key)).slice(2), 36)}ul`,
  );
  const codes = categories.map(({ code }) => floatLiteral(code));
  const arrays = `${array("unsigned long", "hashes", hashes)}\n${array("float", "codes", codes)}`;
  return `static inline float ${name}(const char *text) {
${arrays.replace(/^/gm, "  ")}
  return $_find(text, hashes, codes, ${categories.length});
}`;
}

export function cHeader(model: PortableModel, name: string): string {
  const { fields, questions } = model;
  const names = new Names(name);
  const [state, answers, ask, empty] = ["state", "answers", "ask", "empty_state"].map((word) => names.global(word));
  const unknown = names.constant("unknown");
  const runtime = [PLATFORM, tables(model), KERNELS, model.blocks.length > 0 ? BLOCK : NO_BLOCK, READING, ANSWERING];
  if (questions.some(({ type }) => type === "score")) runtime.push(EXPECTED_LEVEL);
  // The runtime's names are given out first, so that none of the user's can take one.
  const own = new Map<string, string>();
  for (const word of new Set([...runtime, LOOKUP].join().match(/[$@]_\w+/g)))
    own.set(word, word[0] === "$" ? names.global(`impl${word.slice(1)}`) : names.constant(`impl${word.slice(1)}`));

  const fieldMembers = names.members(fields.map((field) => field.name));
  const members = names.members(questions.map(({ id }) => id));
  const answerTypes = members.map((member) => names.global(`${member}_answer`));
  const declared = questions.map((question, index) =>
    questionDeclarations(question, members[index], answerTypes[index], names),
  );
  const constants = fields.flatMap((field, index) => categoryConstants(field, fieldMembers[index], names));
  const lookups = fields.flatMap((field, index) =>
    field.categories.some(({ key }) => isHidden(key))
      ? { field, name: names.global(`${fieldMembers[index]}_code`) }
      : [],
  );

  const api = [
    `/* NAN is a gap. A member that an initialiser leaves out is 0, which is a value. */
typedef struct {
${fields.map((field, index) => fieldMember(field, fieldMembers[index])).join("\n")}
} ${state};`,
    [
      `#define ${unknown} ${floatLiteral(UNKNOWN_WORD)} /* the code of any category that has none */`,
      ...constants,
    ].join("\n"),
    ...lookups.map(({ field, name }) => lookupDeclaration(field, name)),
    ...declared,
    `typedef struct {
${members.map((member, index) => `  ${answerTypes[index]} ${member};`).join("\n")}
} ${answers};

/* A state in which every field is a gap. */
static inline ${state} ${empty}(void) {
  const ${state} state = {${fields.map(() => "NAN").join(", ")}};
  return state;
}

/* Answers every question. It keeps nothing between calls, so any thread may call it. */
static inline void ${ask}(const ${state} *state, ${answers} *answers);`,
  ].join("\n\n");

  // This part holds none of the user's text, only identifiers.
  const implementation = [
    ...runtime,
    ...(lookups.length > 0 ? [LOOKUP] : []),
    ...lookups.map(({ field, name }) => lookupFunction(field, name)),
    `static inline void ${ask}(const ${state} *state, ${answers} *answers) {
  const float values[] = {${fieldMembers.map((member) => `state->${member}`).join(", ")}};
  const $_output outputs[] = {
    ${members.map((member) => `{&answers->${member}.abstain, &answers->${member}.choice, answers->${member}.probabilities}`).join(",\n    ")}
  };
  ${["$_answer(values, outputs);", ...questions.flatMap((question, index) => derivedMembers(question, members[index]))].join("\n  ")}
}`,
  ]
    .join("\n\n")
    .replace(/[$@]_\w+/g, (word) => own.get(word) as string);

  // With a guard of the name alone, a second model of that name would be passed over in silence.
  const guard = `SKYCMD_${names.prefix}_${(fieldSalt(api + implementation) >>> 0).toString(16)}_H`.toUpperCase();
  return `/* ${EXPORT_MARK} from the model ${quotedInComment(model.name)}. Export it again after each training. */
#ifndef ${guard}
#define ${guard}

#include <math.h>

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "A gap is a NAN, which -ffast-math and -Ofast hide. Add -fno-finite-math-only."
#endif

${api}

/* The rest is the implementation. */

${implementation}

#endif
`;
}
