// One policy behind each API of a hosted model. A policy maps a state, a question's name and its options to an option.

const spread = (options, top) => options.map((option) => (option === top ? 0.8 : 0.2 / (options.length - 1)));
const meanOf = (probabilities) => probabilities.reduce((total, p, level) => total + level * p, 0);

function systemone(policy, { state, questions }) {
  const answers = Object.entries(questions).map(([id, { type, criteria }]) => {
    if (type === "noul") return [id, { type, noul: policy(state, id, [false, true]) ? 0.8 : 0.2 }];
    const options = type === "score" ? [...criteria.keys()] : Object.keys(criteria);
    const top = policy(state, id, options);
    const p = spread(options, top);
    const probabilities = Object.fromEntries(options.map((option, index) => [option, p[index]]));
    return [id, { type, ...(type === "score" ? { score: meanOf(p) } : { choice: top }), probabilities }];
  });
  return { model: "hosted", answers: Object.fromEntries(answers), usage: { input_tokens: 11, output_tokens: 3 } };
}

function decisions(policy, { input, questions }) {
  const part = input[0].content?.[0];
  const state = typeof input === "string" ? input : (part.data ?? part.text ?? input[0].content);
  const answers = questions.map(({ type, name = null, choices, levels }) => {
    const options = choices?.map(({ value }) => value) ?? (levels ? [...levels.keys()] : [false, true]);
    const top = policy(state, name, options);
    if (top === undefined) return { type: "refusal", name };
    if (type === "predicate") return { type, name, probability: top ? 0.8 : 0.2 };
    const p = spread(options, top);
    const probabilities = options.map((value, index) => ({
      value,
      label: levels?.[index].label,
      probability: p[index],
    }));
    return { type, name, ...(levels ? { score: meanOf(p) } : { choice: top }), confidence: 0.7, probabilities };
  });
  return { model: "hosted", answers, usage: { input_tokens: 11, output_tokens: 3, total_tokens: 14 } };
}

export const completion = (content, changes = {}) => ({
  model: "hosted",
  choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content }, ...changes }],
  usage: { prompt_tokens: 11, completion_tokens: 3 },
});

/** Each value is one token, with the other options as its rivals. */
function chat(policy, { messages, response_format }) {
  const { content } = messages.at(-1);
  const state = JSON.parse((content[0].text ?? content).split("\n")[0]);
  const tokens = [];
  for (const [id, property] of Object.entries(response_format.json_schema.schema.properties)) {
    const options = property.enum ?? [false, true];
    const top = policy(state, id, options);
    if (top === undefined) return completion(null, { message: { content: null, refusal: "I cannot help with that." } });
    const all = spread(options, top).map((p, index) => ({
      token: JSON.stringify(options[index]),
      logprob: Math.log(p),
    }));
    const top_logprobs = all.toSorted((first, second) => second.logprob - first.logprob).slice(0, 20);
    tokens.push({ token: `${tokens.length > 0 ? "," : "{"}${JSON.stringify(id)}:`, logprob: 0, top_logprobs: [] });
    tokens.push({ ...top_logprobs[0], top_logprobs });
  }
  tokens.push({ token: "}", logprob: 0, top_logprobs: [] });
  return completion(tokens.map(({ token }) => token).join(""), { logprobs: { content: tokens } });
}

export const APIS = { systemone, decisions, chat };

/** The response to a request's text. */
export const hostedText = (api, policy, body) => JSON.stringify(APIS[api](policy, JSON.parse(body)));
