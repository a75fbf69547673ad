export const count = (value: number): string => Math.round(value).toLocaleString("en-US");

export const percent = (share: number, digits = 0): string => `${(100 * share).toFixed(digits)}%`;

/** About three figures, with no exponent. */
export const figure = (value: number): string => (value >= 100 ? count(value) : value.toFixed(value >= 1 ? 1 : 2));

export const fileSize = (bytes: number): string =>
  bytes < 1e6 ? `${count(bytes / 1000)}\u00a0KB` : `${(bytes / 1e6).toFixed(1)}\u00a0MB`;

export const words = (key: string): string => key.replaceAll("_", " ");

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The names of the visitor's files, with which a message may start. */
export const fileNames = new Set<string>();

/** The library's messages start in lower case, to follow a prefix. A name keeps its spelling. */
export const sentence = (text: string): string =>
  [...fileNames].some((name) => text.startsWith(name))
    ? text
    : text.replace(/^[a-z](?=[a-z'-]*(,? |$))/, (letter) => letter.toUpperCase());

export const counted = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** A file's name without its extensions. */
export const stemOf = (name: string): string => name.replace(/(\.\w+)?(\.gz)?$/, "") || "table";
