// The card of settings for a log or decision records, which bring their own questions, options and inputs.
import type { JSX } from "preact";
import { Notice } from "../parts/controls.js";
import { Compared } from "./compared.js";
import { SettingFields } from "./settings.js";
import type { SetupCardProps } from "./setup-card.js";

const MAX_QUESTIONS_SHOWN = 8;
/** The model's own card says this, for the chosen target. */
const OF_COVERAGE = /: the model (abstains on every row|answers only)/;

export function RequestsCard({ setup, change, inferred, warnings, children }: SetupCardProps): JSX.Element {
  const inputs = inferred?.inputs.map(({ name }) => name) ?? [];
  return (
    <div class="card panel">
      <section aria-label="Question">
        <h2>Requests with their answers</h2>
        <p class="hint">
          Each line has its own question and options, so there is no column to choose. Where the options differ from
          line to line, the model also takes new ones.
        </p>
        {inferred?.questions.slice(0, MAX_QUESTIONS_SHOWN).map(({ id, reason }) => (
          <p class="trained" key={id}>
            <code>{id}</code> <bdi>{reason}</bdi>
          </p>
        ))}
        {warnings
          .filter((warning) => !OF_COVERAGE.test(warning))
          .map((warning) => (
            <Notice key={warning} calm>
              {warning}
            </Notice>
          ))}
      </section>
      {inputs.length > 1 && (
        <Compared
          columns={inputs}
          chosen={setup.compare}
          found={inferred?.compared}
          onPairs={(compare) => change({ compare })}
        />
      )}
      {children}
      <section>
        <details>
          <summary>More settings</summary>
          <SettingFields
            names={["split", "unknownShare"]}
            settings={setup.settings}
            onChange={(settings) => change({ settings })}
          />
        </details>
      </section>
    </div>
  );
}
