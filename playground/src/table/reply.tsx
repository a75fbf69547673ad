// A model's answer, with what it leans on.
import type { JSX } from "preact";
import type { Answer, Explained } from "skycmd";
import { whyAbstained } from "../abstention.js";
import { Bars } from "../parts/readings.js";
import type { Question } from "./draft.js";

const MAX_SHORTLIST = 12;
const MAX_BARS = 5;
const MAX_ATTRIBUTIONS = 5;

/** What the table, or else the question, calls an option. */
export function optionName({ type, keys, options, values }: Question, key: string): string {
  const index = keys.indexOf(key);
  if (values) return values[index] ?? key;
  if (type === "noul") return index === 1 ? "yes" : "no";
  return type === "score" ? options[index].slice(`level ${key}: `.length) : key;
}

export function Reply({ question, answer }: { question: Question; answer: Explained<Answer> }): JSX.Element {
  const probabilities = answer.type === "noul" ? { false: 1 - answer.noul, true: answer.noul } : answer.probabilities;
  const ranked = Object.entries(probabilities)
    .map(([key, p]) => ({ key: optionName(question, key), p }))
    .sort((first, second) => second.p - first.p);
  const { abstain_reason } = answer;
  // For any other reason, the right answer may well be none of the options.
  const isListed = !abstain_reason || abstain_reason.code === "low_confidence";
  const shortlist = (answer.type === "choice" && isListed && answer.shortlist) || [];
  const reasons = answer.explanation.slice(0, MAX_ATTRIBUTIONS);
  return (
    <>
      <p class="reply" role="status">
        {abstain_reason ? "No answer" : <bdi>{ranked[0].key}</bdi>}
      </p>
      {abstain_reason && <p class="abstains">The model abstains because {whyAbstained(abstain_reason)}.</p>}
      <Bars probs={ranked.slice(0, MAX_BARS)} />
      {shortlist.length > 0 && (
        <p class="reasons shortlist" title="The few options that hold the right one as often as the target says">
          Shortlist
          {shortlist.slice(0, MAX_SHORTLIST).map((key) => (
            <bdi class="tag" key={key}>
              {optionName(question, key)}
            </bdi>
          ))}
          {shortlist.length > MAX_SHORTLIST && ` and ${shortlist.length - MAX_SHORTLIST} more`}
        </p>
      )}
      <p class="reasons">
        {reasons.length > 0 && "It leans on"}
        {reasons.map((driver) => (
          <span class="tag" key={JSON.stringify(driver)}>
            <bdi>{driver.word ?? driver.input}</bdi> {driver.effect > 0 ? "+" : "−"}
            {Math.abs(driver.effect).toFixed(1)}
            {driver.agreed?.length ? <bdi> · agreed: {driver.agreed.join(" ")}</bdi> : ""}
            {driver.differed?.length ? <bdi> · differed: {driver.differed.join(" ")}</bdi> : ""}
          </span>
        ))}
      </p>
    </>
  );
}

/** A column of tags has a yes-or-no question for each tag. */
export function TagsReply({ answers }: { answers: Record<string, Answer> }): JSX.Element {
  const tags = Object.entries(answers)
    .map(([key, answer]) => ({ key, p: answer.type === "noul" ? answer.noul : 0, reason: answer.abstain_reason }))
    .sort((first, second) => second.p - first.p);
  const given = tags.filter(({ p, reason }) => p > 0.5 && !reason).map(({ key }) => key);
  const reasons = new Set(tags.flatMap(({ reason }) => (reason ? whyAbstained(reason) : [])));
  const tagsWith = (why: string): string =>
    tags.flatMap(({ key, reason }) => (reason && whyAbstained(reason) === why ? key : [])).join(", ");
  return (
    <>
      <p class="reply" role="status">
        <bdi>{given.join(", ") || (reasons.size > 0 ? "No answer" : "No tag")}</bdi>
      </p>
      {[...reasons].map((why) => (
        <p class="abstains" key={why}>
          The model abstains on {tagsWith(why)} because {why}.
        </p>
      ))}
      <Bars probs={tags.slice(0, MAX_BARS)} />
    </>
  );
}
