// The small displays of a decision.
import type { ComponentChildren, JSX } from "preact";
import type { State } from "skycmd";
import type { Reading } from "../flight/advice.js";
import { percent } from "../format.js";

export const Meter = ({ share, tone }: { share: number; tone?: "good" | "alarm" | "quiet" }): JSX.Element => (
  <span class="meter" data-tone={tone}>
    <span style={{ transform: `translateX(${(100 * (share - 1)).toFixed(1)}%)` }} />
  </span>
);

/** A probability of null has not been given yet. */
export function Bars({ probs }: { probs: readonly { key: string; p: number | null }[] }): JSX.Element {
  const top = Math.max(...probs.map(({ p }) => p ?? 0));
  return (
    <ul class="bars">
      {probs.map(({ key, p }) => (
        <li key={key} class={p === top ? "top" : undefined}>
          <bdi title={key}>{key}</bdi>
          <Meter share={p ?? 0} tone={p === top ? undefined : "quiet"} />
          <span>{p === null ? "–" : percent(p)}</span>
        </li>
      ))}
    </ul>
  );
}

/** The games' states are pairs of a key and a value. Each value has a fixed width, so that the line stands still. */
export function StateText({ state, meanings }: { state: State; meanings: Record<string, string> }): JSX.Element {
  const meaningOf = (key: string): string | undefined =>
    Object.entries(meanings).find(([keys]) => keys.split(" ").includes(key))?.[1];
  const text = typeof state === "string" ? state : JSON.stringify(state);
  return (
    <p class="state">
      {[...text.matchAll(/(\S+) ?(\S*)/g)].map(([, key, value]) => (
        <span key={key} title={meaningOf(key)}>
          {key} <b>{value}</b>{" "}
        </span>
      ))}
    </p>
  );
}

interface GaugeProps {
  id: string;
  instructions: string;
  reading: Reading | null | undefined;
}

export function Gauge({ id, instructions, reading }: GaugeProps): JSX.Element {
  const share = reading ? reading.value / reading.max : 0;
  const arc = "M6 40a30 30 0 0 1 60 0";
  return (
    <div class="gauge">
      <div>
        <svg viewBox="0 0 72 46" aria-hidden="true">
          <path d={arc} />
          {share > 0.005 && (
            <path d={arc} pathLength={1} stroke-dasharray={`${share} 2`} class={share > 0.5 ? "high" : "low"} />
          )}
        </svg>
        <b>
          {!reading ? "–" : reading.type === "score" ? `${reading.value.toFixed(1)}/${reading.max}` : percent(share)}
        </b>
      </div>
      <p>
        <code>{id}</code> {instructions}
      </p>
    </div>
  );
}

export function Figures({ items }: { items: readonly [label: string, value: ComponentChildren][] }): JSX.Element {
  return (
    <dl class="figures">
      {items.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
