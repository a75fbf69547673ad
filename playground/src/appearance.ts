const systemDark = matchMedia("(prefers-color-scheme: dark)");
const systemCalm = matchMedia("(prefers-reduced-motion: reduce)");

export const prefersCalm = (): boolean => systemCalm.matches;

/** The system's scheme, unless the visitor has switched it. */
export function isDark(): boolean {
  const { theme } = document.documentElement.dataset;
  return theme ? theme === "dark" : systemDark.matches;
}

const STORED = "skycmd-theme";

/** A browser may refuse storage, and the choice then lasts for this visit. */
function withStorage(use: (storage: Storage) => void): void {
  try {
    use(localStorage);
  } catch {}
}

export function restoreTheme(): void {
  withStorage((storage) => {
    const theme = storage.getItem(STORED);
    if (theme === "light" || theme === "dark") document.documentElement.dataset.theme = theme;
  });
}

export function switchTheme(): void {
  const theme = isDark() ? "light" : "dark";
  document.documentElement.dataset.theme = theme;
  // Switching back to the system's scheme follows the system again.
  withStorage((storage) =>
    isDark() === systemDark.matches ? storage.removeItem(STORED) : storage.setItem(STORED, theme),
  );
}
