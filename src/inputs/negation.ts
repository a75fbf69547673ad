// Which words of a text lie under a negation. Words are as `splitWords` gives them, without accents.

/**
 * By language: the words that negate what follows, those that negate what comes before too, those that end a clause, and
 * those of ability. Someone who cannot close an account does want it closed.
 */
const LANGUAGES = {
  english: [
    "not no never without neither nor dont doesnt didnt isnt wasnt arent hasnt havent",
    "",
    "but because",
    "can could couldn won able",
  ],
  spanish: ["no nunca jamas sin ni tampoco", "", "pero sino porque", "puedo puede podemos pude consigo logro"],
  portuguese: ["nao nunca sem nem", "", "porem porque", "posso pode consigo consegui"],
  french: ["ne sans aucun aucune", "pas jamais", "mais parce", "peux peut pouvons arrive parviens"],
  german: ["kein keine keinen keinem keiner ohne", "nicht nie niemals", "aber sondern weil", "kann konnte konnen"],
};
/** In Portuguese, which these words give away, "no" means "in the". */
const PORTUGUESE = new Set("nao meu minha meus minhas uma voce quero em na pelo pela esse essa isso qual".split(" "));
/** How many words a negation reaches over, within its clause. */
const REACH = 7;
/** How near to it a word of ability is. */
const NEAR = 2;

const column = (index: number): string[] => Object.values(LANGUAGES).flatMap((row) => row[index].split(" "));
const BOTH_WAYS = new Set(column(1));
const CUES = new Set([...column(0), ...BOTH_WAYS]);
const ABILITY = new Set(column(3));
const CLAUSE_ENDS = new Set([...column(2), ...".,;:!?()"]);

/** Every negation has one of these words. */
export const CUE_WORDS = [...CUES, "t", "n"];

function isCue(words: readonly string[], index: number): boolean {
  const word = words[index];
  // English n't and French n'.
  if (word.length === 1) return word === "t" ? words[index - 1] === "'" : word === "n" && words[index + 1] === "'";
  return CUES.has(word);
}

/** The index of the last word that a cue reaches in one direction. */
function reachFrom(words: readonly string[], cue: number, step: number, reach: number): number {
  const end = Math.min(words.length - 1, Math.max(0, cue + step * reach));
  let at = cue;
  while (at !== end && !CLAUSE_ENDS.has(words[at + step])) at += step;
  return at;
}

/** For each word, whether it is negated. Nothing where the text has no negation. */
export function negatedWords(words: readonly string[]): boolean[] | undefined {
  let negated: boolean[] | undefined;
  let isPortuguese: boolean | undefined;
  for (let cue = 0; cue < words.length; cue++) {
    if (!isCue(words, cue)) continue;
    if (words[cue] === "no") isPortuguese ??= words.some((word) => PORTUGUESE.has(word));
    if (isPortuguese && words[cue] === "no") continue;
    const goesBack = BOTH_WAYS.has(words[cue]);
    const near = goesBack ? REACH : NEAR;
    const first = reachFrom(words, cue, -1, near);
    const last = reachFrom(words, cue, 1, REACH);
    if (words.slice(first, Math.min(last, cue + near) + 1).some((word) => ABILITY.has(word))) continue;
    negated ??= new Array(words.length).fill(false);
    negated.fill(true, cue + 1, last + 1).fill(true, goesBack ? first : cue, cue);
  }
  return negated;
}
