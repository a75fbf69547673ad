// From the start of a process to its exit.
import { execute, race, secondsOf, skycmd } from "../race.mjs";

const millis = async (work) => 1000 * (await secondsOf(work));

await race({
  work: "skycmd ask, cold",
  beside: 'node -e ""',
  unit: "ms",
  rounds: 31,
  theirs: () => millis(() => execute(process.execPath, ["-e", ""])),
  ours: (round) => millis(() => skycmd("ask", "s2-nano", `vy -12 dx ${round} up 13 dn 3 nxt 4 alt 25`)),
});
