const systemDark = matchMedia("(prefers-color-scheme: dark)");
const systemCalm = matchMedia("(prefers-reduced-motion: reduce)");

export const prefersCalm = (): boolean => systemCalm.matches;

/** The system's scheme, unless the visitor has switched it. */
export function isDark(): boolean {
  const { theme } = document.documentElement.dataset;
  return theme ? theme === "dark" : systemDark.matches;
}

export function switchTheme(): void {
  document.documentElement.dataset.theme = isDark() ? "light" : "dark";
}
