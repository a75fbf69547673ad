const WARNING_QUIET_MS = 10_000;

/** A failing fallback fails for every audit, and a full disk for every write. */
export function warnOnConsole(): (message: string) => void {
  let [last, time] = ["", 0];
  return (message) => {
    if (message === last && Date.now() - time < WARNING_QUIET_MS) return;
    [last, time] = [message, Date.now()];
    console.warn(`skycmd: ${message}`);
  };
}
