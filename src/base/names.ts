/** Drops letter case, and the several ways to write one character: accents, full-width forms, curly quotes, dashes. */
export const foldText = (text: string): string =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[‐‑–—]/g, "-");

/** Names, labels and categories are the same if they differ only by that, or in spacing. */
export const nameKey = (name: string): string => foldText(name).trim().replace(/\s+/g, " ");
