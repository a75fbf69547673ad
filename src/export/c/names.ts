// Users' names as identifiers that mean the same in C and in C++, whatever other headers a program includes.
import { normalize } from "../../base/names.js";
import { distinctNames } from "../text.js";

const KEYWORDS = `alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t
class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue contract_assert
decltype default delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline
int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register
reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast struct switch template
this thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned using virtual void volatile
wchar_t while xor xor_eq`;
/** Of the standard library, POSIX, Windows and compilers. A macro with arguments, such as `min`, does no harm. */
const MACROS = `complex imaginary noreturn errno h_errno math_errhandling stdin stdout stderr signgam linux unix sun i386
mips sparc near far small hyper pascal cdecl interface h_addr s6_addr st_atime st_ctime st_mtime d_fileno sched_priority
sa_handler sa_sigaction si_addr si_pid si_status si_uid si_value`;
const RESERVED = new Set(`${KEYWORDS} ${MACROS}`.split(/\s+/));
const MACRO_FAMILIES =
  /^(M_(\d_)?(E|PI|LN\d|LOG\d|SQRT)[A-Z\d]*(_\d)?([fl]\d*x?)?|(FP_INT|FP_FAST|HUGE_VAL|[FL]?DBL|FLT)_\w+|[LP]_[a-z]{6,}|(PRI|SCN)[a-z]\w+)$/;

const MAX_LENGTH = 64;
/** Signs that are often all that tells two labels apart. */
const SIGNS: Readonly<Record<string, string>> = { "<": "lt", ">": "gt", "=": "eq", "+": "plus", "%": "percent" };
const LONE_SIGNS: Readonly<Record<string, string>> = { "?": "question_mark", "-": "dash", "": "blank" };

const spelt = (character: string): string => `_u${character.codePointAt(0)?.toString(16)}_`;

/** ASCII letters and digits, parted by single underscores. Accents are dropped, and other scripts go by code point. */
export function wordsOf(name: string): string {
  const plain = normalize(name, "NFD")
    .replace(/(?<=[a-z])\p{M}+/giu, "")
    .replace(/^-(?=\.?\d)/, "minus_")
    .replace(/[<>=+%]/g, (sign) => `_${SIGNS[sign]}_`)
    .replace(/(?![\0-\x7f])[\p{L}\p{N}\p{M}\p{S}]/gu, spelt);
  const words = /[a-z\d]/i.test(plain) ? plain : (LONE_SIGNS[name] ?? [...name].map(spelt).join(""));
  return (words.slice(0, MAX_LENGTH).match(/[a-z\d]+/gi) ?? ["blank"]).join("_");
}

const unreserved = (name: string): string => (RESERVED.has(name) || MACRO_FAMILIES.test(name) ? `${name}_` : name);

/** Hands out the names of one header. */
export class Names {
  readonly prefix: string;
  readonly #globals = new Set<string>();

  constructor(name: string) {
    this.prefix = wordsOf(name)
      .toLowerCase()
      .replace(/^(?=\d)/, "model_");
  }

  /** `pole_state`, of `state`. */
  global(words: string): string {
    return this.#claim(`${this.prefix}_${words}`);
  }

  /** `POLE_ACTION_LEFT`, of `action_left`. */
  constant(words: string): string {
    return this.#claim(`${this.prefix}_${words}`.toUpperCase());
  }

  #claim(name: string): string {
    return distinctNames([unreserved(name.replace(/_+/g, "_").replace(/_$/, ""))], this.#globals)[0];
  }

  /** A struct's members. Macros are mostly in capitals, so a member never is. A name that needs no change has first pick. */
  members(names: readonly string[]): string[] {
    const wanted = names.map((name) => {
      const words = wordsOf(name);
      const member = unreserved((/[a-z]/.test(words) ? words : words.toLowerCase()).replace(/^(?=\d)/, "_"));
      // C++ does not let a member hide a type that the struct uses.
      return member.startsWith(`${this.prefix}_`) && /_answer(_\d+)?$/.test(member) ? `${member}_` : member;
    });
    const order = [...names.keys()].sort((a, b) => Number(wanted[b] === names[b]) - Number(wanted[a] === names[a]));
    const members: string[] = [];
    for (const [rank, member] of distinctNames(order.map((index) => wanted[index])).entries())
      members[order[rank]] = member;
    return members;
  }
}
