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

const column = (index: number): string[] => Object.values(LANGUAGES).flatMap((row) => row[index].split(" "));
const BOTH_WAYS = new Set(column(1));
const CUES = new Set([...column(0), ...BOTH_WAYS]);
const ABILITY = new Set(column(3));
const CLAUSE_ENDS = new Set([...column(2), ...".,;:!?()"]);

function isCue(words: readonly string[], index: number): boolean {
  const word = words[index];
  // English n't and French n'.
  if (word.length === 1) return word === "t" ? words[index - 1] === "'" : word === "n" && words[index + 1] === "'";
  return CUES.has(word);
}

/** The indices of the words that a cue reaches in one direction, the nearest first. */
function reachFrom(words: readonly string[], cue: number, step: number): number[] {
  const reached: number[] = [];
  for (let at = cue + step; reached.length < REACH && words[at] && !CLAUSE_ENDS.has(words[at]); at += step)
    reached.push(at);
  return reached;
}

/** For each word, whether it is negated. Nothing where the text has no negation. */
export function negatedWords(words: readonly string[]): boolean[] | undefined {
  let negated: boolean[] | undefined;
  let isPortuguese: boolean | undefined;
  for (let cue = 0; cue < words.length; cue++) {
    if (!isCue(words, cue)) continue;
    isPortuguese ??= words.some((word) => PORTUGUESE.has(word));
    if (isPortuguese && words[cue] === "no") continue;
    const [before, after] = [-1, 1].map((step) => reachFrom(words, cue, step));
    const near = BOTH_WAYS.has(words[cue]) ? [...before, ...after] : [...before.slice(0, 2), ...after.slice(0, 2)];
    if (near.some((at) => ABILITY.has(words[at]))) continue;
    negated ??= words.map(() => false);
    for (const at of BOTH_WAYS.has(words[cue]) ? near : after) negated[at] = true;
  }
  return negated;
}
