// The options that "Try it" offers to an open choice.
import type { JSX } from "preact";
import { type Draft, learnedOptions, type Question } from "./draft.js";
import { OptionLines } from "./option-lines.js";

interface OfferedOptionsProps {
  question: Question;
  draft: Draft;
  edit(changes: Partial<Draft>): void;
}

export function OfferedOptions({ question, draft: { withheld, added }, edit }: OfferedOptionsProps): JSX.Element {
  const toggle = (name: string): void =>
    edit({ withheld: withheld.includes(name) ? withheld.filter((own) => own !== name) : [...withheld, name] });
  return (
    <>
      <fieldset class="lines">
        <legend>
          Options on offer{" "}
          <button
            type="button"
            class="link"
            onClick={() => edit({ withheld: withheld.length > 0 ? [] : question.keys })}
          >
            {withheld.length > 0 ? "Tick all" : "Untick all"}
          </button>
        </legend>
        <div class="chips">
          {learnedOptions(question).map(({ name, description }, index) => (
            <label key={index} class="tick" title={description}>
              <input type="checkbox" checked={!withheld.includes(name)} onChange={() => toggle(name)} />
              <bdi>{name}</bdi>
            </label>
          ))}
        </div>
      </fieldset>
      <fieldset class="lines">
        <legend>Options that it never saw</legend>
        <OptionLines
          options={added}
          noun="New option"
          placeholder="What it does"
          onOptions={(own) => edit({ added: own })}
        />
      </fieldset>
    </>
  );
}
