// What each chat server replies, in the shapes of its docs and its users' reports, and what labelling makes of that.
import { describe, expect, test } from "vitest";
import { choice, noul, score } from "../../src/index.js";
import { renderQuestions } from "../../src/schema/question.js";
import { optionsIn } from "../../src/server/wire/chat-reply.js";
import { labelRows } from "../../src/train.js";
import { mockUpstream } from "../support/server.js";
import { completion } from "../support/upstreams.mjs";

const team = choice("Which team?", { billing: null, delivery: null, card: null, card_lost: null, other: null });
const ANSWER = '{"team":"billing"}';

const openai = (message, code = null, type = "invalid_request_error") => ({ error: { message, type, code } });
const gemini = (code, status, message, more = {}) => [{ error: { code, message, status, ...more } }];
const anthropic = (type, message) => ({ type: "error", error: { type, message } });
const router = (code, message, metadata?) => ({ error: { code, message, metadata } });
const vllm = (message) => ({ object: "error", message, type: "BadRequestError", code: 400 });
const llama = (code, type, message) => ({ error: { code, message, type } });

/** A setting that the server does not take is named by a test of the request. */
const logprobs = (body) => body.logprobs;
const manyLogprobs = (body) => body.top_logprobs > 5;
const temperature = (body) => "temperature" in body;
const system = (body) => body.messages[0].role === "system";
const schema = (body) => body.response_format?.type === "json_schema";
const format = (body) => body.response_format;

// biome-ignore format: one case to a line
const CASES = {
  OpenAI: [
    ["answer", 200, { ...completion(ANSWER), error: null }],
    ["refusal", 200, completion(null, { message: { content: null, refusal: "I can't assist with that." } })],
    ["refusal", 200, completion("", { finish_reason: "length" })],
    ["refusal", 400, openai("Invalid prompt: your prompt was flagged as potentially violating our usage policy.", "invalid_prompt")],
    ["refusal", 400, openai("This model's maximum context length is 4097 tokens.", "context_length_exceeded")],
    ["refusal", 429, openai("Request too large for the model on tokens per min (TPM): Limit 60000.", "rate_limit_exceeded")],
    ["passing", 429, openai("Rate limit reached on requests per min.", "rate_limit_exceeded")],
    ["passing", 500, openai("The server had an error while processing your request.", null, "server_error")],
    ["stop", 429, openai("You exceeded your current quota.", "insufficient_quota", "insufficient_quota")],
    ["stop", 401, openai("Incorrect API key provided.", "invalid_api_key")],
    ["stop", 404, openai("The model does not exist.", "model_not_found")],
    [temperature, 400, openai("Unsupported value: 'temperature' does not support 0 with this model.", "unsupported_value")],
    [logprobs, 403, openai("You are not allowed to request logprobs from this model")],
    [system, 400, openai("Unsupported value: 'messages[0].role' does not support 'system' with this model.")],
    [schema, 400, openai("Invalid parameter: 'response_format' of type 'json_schema' is not supported with this model.")],
  ],
  Azure: [
    ["refusal", 400, { error: { message: "The response was filtered due to the prompt triggering Azure OpenAI's content management policy.", param: "prompt", code: "content_filter", status: 400 } }],
    ["refusal", 200, completion(undefined, { finish_reason: "content_filter" })],
    ["passing", 429, { error: { code: "429", message: "Requests have exceeded the token rate limit. To raise the quota, ask for more." } }],
    ["stop", 401, { statusCode: 401, message: "Unauthorized. Access token is missing." }],
    ["stop", 404, { error: { code: "DeploymentNotFound", message: "The API deployment for this resource does not exist." } }],
    [schema, 400, { error: { code: "BadRequest", message: "response_format value as json_schema is enabled only for api versions 2024-08-01-preview and later" } }],
    [manyLogprobs, 400, openai("Invalid value for 'top_logprobs': must be less than or equal to 5.")],
  ],
  Gemini: [
    ["answer", 200, completion(`<thought>Not {"team":"card"}.</thought>${ANSWER}`)],
    ["refusal", 200, { choices: [{ index: 0, finish_reason: "content_filter: PROHIBITED_CONTENT" }] }],
    ["refusal", 400, gemini(400, "INVALID_ARGUMENT", "The input token count (34000) exceeds the maximum number of tokens allowed (32768).")],
    ["passing", 429, gemini(429, "RESOURCE_EXHAUSTED", "Resource has been exhausted (e.g. check quota).", { details: [{ retryDelay: "0s" }] })],
    ["passing", 503, gemini(503, "UNAVAILABLE", "The model is overloaded. Please try again later.")],
    ["stop", 400, gemini(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key.")],
    [logprobs, 400, gemini(400, "INVALID_ARGUMENT", 'Unknown name "logprobs": Cannot find field.\nUnknown name "top_logprobs": Cannot find field.')],
    [logprobs, 400, gemini(400, "INVALID_ARGUMENT", "Logprobs is not enabled for this model")],
    [system, 400, gemini(400, "INVALID_ARGUMENT", "Developer instruction is not enabled for this model")],
    [format, 400, gemini(400, "INVALID_ARGUMENT", "JSON mode is not enabled for this model")],
    [schema, 400, gemini(400, "INVALID_ARGUMENT", "The specified schema produces a constraint that has too many states for serving.")],
  ],
  Anthropic: [
    ["answer", 200, completion(`Here it is:\n\`\`\`json\n${ANSWER}\n\`\`\`\nIt is not about delivery.`)],
    ["refusal", 200, completion("I can't help with card fraud.")],
    ["refusal", 200, completion("", { finish_reason: "refusal" })],
    ["refusal", 400, anthropic("invalid_request_error", "prompt is too long: 210000 tokens > 200000 maximum")],
    ["refusal", 413, anthropic("request_too_large", "Request exceeds the maximum size")],
    ["passing", 529, anthropic("overloaded_error", "Overloaded")],
    ["stop", 400, anthropic("invalid_request_error", "Your credit balance is too low to access the Anthropic API.")],
    [schema, 400, anthropic("invalid_request_error", "The compiled grammar is too large.")],
  ],
  OpenRouter: [
    ["answer", 200, completion([{ type: "thinking", thinking: [{ type: "text", text: "card?" }] }, { type: "text", text: ANSWER }])],
    ["refusal", 403, router(403, "Your input was flagged", { reasons: ["harassment"], flagged_input: "my temperature" })],
    ["refusal", 403, router(403, "Blocked by a guardrail")],
    ["refusal", 200, router(400, "Provider returned error", { raw: JSON.stringify(openai("Blocked.", "content_filter")) })],
    ["passing", 200, router(429, "Rate limit exceeded")],
    ["passing", 200, router(502, "Provider returned error")],
    ["passing", 200, completion('{"team":"card', { finish_reason: "error", error: { code: 502, message: "Provider disconnected" } })],
    ["passing", 200, completion("")],
    ["passing", 408, router(408, "Your request timed out")],
    ["stop", 402, router(402, "Insufficient credits")],
    ["stop", 200, router(401, "No auth credentials found")],
    [logprobs, 200, router(400, "Provider returned error", { raw: JSON.stringify(openai("logprobs are not supported")) })],
  ],
  Ollama: [
    ["answer", 200, completion(`<think>card or billing?</think>\n${ANSWER}`)],
    ["passing", 200, completion("<think>It may well be card")],
    ["answer", 200, { ...completion(ANSWER), usage: { prompt_tokens: 0 } }],
    ["refusal", 200, { ...completion(ANSWER), usage: { prompt_tokens: 2048 } }, "a long text ".repeat(2000)],
    ["passing", 503, openai("server busy, please try again.  maximum pending requests exceeded", null, "api_error")],
    ["stop", 404, { error: 'model "small" not found, try pulling it first' }],
  ],
  vLLM: [
    ["answer", 200, completion(ANSWER, { message: { reasoning_content: "card?", content: ANSWER, tool_calls: [] } })],
    ["refusal", 400, vllm("This model's maximum context length is 16384 tokens. However, you requested 122946 tokens.")],
    ["stop", 401, { error: "Unauthorized" }],
    [manyLogprobs, 400, vllm("Requested sample logprobs of 20, which is greater than max allowed: 5")],
    [system, 400, vllm("System role not supported")],
    [system, 400, openai("Conversation roles must alternate user/assistant/user/assistant/...", 400, "BadRequestError")],
  ],
  "llama.cpp": [
    ["answer", 200, completion(`<|channel|>analysis<|message|>card?<|end|><|channel|>final<|message|>${ANSWER}`)],
    ["refusal", 400, llama(400, "exceed_context_size_error", "the request exceeds the available context size.")],
    ["refusal", 500, llama(500, "exceed_context_size_error", "the request exceeds the available context size.")],
    ["passing", 503, llama(503, "unavailable_error", "Loading model")],
    ["stop", 401, llama(401, "authentication_error", "Invalid API Key")],
    [schema, 400, llama(400, "invalid_request_error", "Failed to initialize samplers: failed to parse grammar")],
  ],
};

/** `failureFor` gives the status and the body for a request that is not simply answered. */
async function labelling(texts, failureFor) {
  const mock = await mockUpstream((response, text) => {
    const [status, body] = failureFor(JSON.parse(text), text, mock.seen.length) || [200, completion(ANSWER)];
    response.writeHead(status, { "retry-after-ms": "1" }).end(JSON.stringify(body));
  });
  const saved = [];
  const options = { questions: { team }, upstream: mock.url, upstreamApi: "chat", concurrency: 1, saved };
  return async () => {
    const before = mock.seen.length;
    const given = texts.map((text) => ({ text }));
    const { rows, summary } = await labelRows(given, { ...options, onLabels: (labels) => saved.push(...labels) });
    return { labels: rows.map((row) => row.team), requests: mock.seen.length - before, stopped: summary.stopped };
  };
}

describe.each(Object.entries(CASES))("%s", (_, cases) => {
  const named = cases.map(([kind, ...rest], index) => [index, kind.name ?? kind, kind, ...rest]);
  test.for(named)("case %i: %s", async ([, , kind, status, body, long = ""]) => {
    const applies = (request, text, count) =>
      typeof kind === "function" ? kind(request) : kind === "refusal" ? text.includes("first row") : count === 1;
    const run = await labelling([`first row${long}`, "next"], (...seen) => applies(...seen) && [status, body]);
    const both = ["billing", "billing"];
    const expected = {
      answer: { labels: both, requests: 2 },
      refusal: { labels: [null, "billing"], requests: 2 },
      passing: { labels: both, requests: 3 },
      stop: {
        labels: [null, null],
        requests: 1,
        stopped: expect.stringMatching(/^the upstream answered 4\d\d\. (?!Check)\w/),
      },
    }[kind] ?? { labels: both, requests: expect.toBeOneOf([3, 4]) };
    expect(await run()).toEqual(expected);
    expect((await run()).requests).toBe(kind === "stop" ? 2 : 0);
  });
});

describe("a failure in words that we do not know", () => {
  const texts = Array.from({ length: 60 }, (_, row) => `${row < 20 ? "bad" : "good"} row ${row}`);

  test("is its row's if others are answered, even where many such rows come first", async () => {
    const run = await labelling(texts, (_, text) => text.includes("bad row") && [400, openai("No.")]);
    const { labels, stopped } = await run();
    expect([labels, stopped]).toEqual([texts.map((text) => (text.startsWith("bad") ? null : "billing")), undefined]);
    expect((await run()).requests).toBe(0);
  });

  test("stops the run if it strikes every row, and is not saved", async () => {
    const run = await labelling(texts, (_, __, count) => count > 3 && count <= 13 && [400, openai("No.")]);
    expect(await run()).toMatchObject({ requests: 13, stopped: expect.stringContaining("400. No.") });
    expect(await run()).toEqual({ labels: texts.map(() => "billing"), requests: 57 });
  });

  test("of the server, for one row, holds up no other", async () => {
    const run = await labelling(texts.slice(19), (_, text) => text.includes("bad row") && [500, {}]);
    expect(await run()).toMatchObject({ requests: 44, stopped: expect.stringContaining("row 1") });
    expect((await run()).requests).toBe(4);
  });
});

describe("a reply", () => {
  const [upset, hurry] = [noul("Upset?"), score("How soon?", ["can wait", "this week", "today"])];
  const read = (reply, questions) => {
    const list = renderQuestions(questions);
    return optionsIn(reply, list).map((option, index) => list[index].keys[option]);
  };

  test.each([
    '{"Team": " Billing. "}',
    '{"team": ["billing"]}',
    '[{"team": "billing"}]',
    '{"answers": {"team": "billing"}}',
    '{"team": {"choice": "billing", "why": "not delivery"}}',
    '{"why": "team: delivery is wrong", "team": "billing"}',
    '{"answer": "billing", "why": "not delivery"}',
    '{"department": "billing"}',
    "{'team': 'billing', 'why': 'not delivery'}",
    '{team: "billing",}',
    '{"team": "billing"}\nI left out {the rest}.',
    "BILLING",
    '"billing"',
    "**Team:** `billing`\nIt is not about delivery.",
    "Billing. It is not about delivery.",
    "I think billing fits best.",
  ])("names its option in %j", (reply) => expect(read(reply, { team })).toEqual(["billing"]));

  test.each([
    '{"team": "cafe", "why": "billing is near"}',
    '{"team": "not billing"}',
    '{"team": null}',
    '{"team": ["billing", "delivery"]}',
    '{"team": "billing"} {"team": "delivery"}',
    "team: billing, delivery",
    "billing or delivery",
    "It is about billing and delivery.",
    "It is not billing.",
    "This isn’t about billing.",
    "Sorry, billing is beyond me.",
    "Another discarded one.",
  ])("names none in %j", (reply) => expect(() => read(reply, { team })).toThrow(/no option/));

  test("names an option that holds another's name, a truth or a level", () => {
    expect(read("The team should be Card lost.", { team })).toEqual(["card_lost"]);
    expect(["Yes, they are.", "FALSE", '{"upset": "no"}'].flatMap((reply) => read(reply, { upset }))).toEqual([
      "true",
      "false",
      "false",
    ]);
    expect(["2", '{"hurry": 1.0}', "Can wait"].flatMap((reply) => read(reply, { hurry }))).toEqual(["2", "1", "0"]);
    for (const reply of ["- team: Card\n- upset: yes\n- hurry: today", "{'team': 'card', 'upset': True, 'hurry': 2}"])
      expect(read(reply, { team, upset, hurry })).toEqual(["card", "true", "2"]);
    for (const reply of ['{"hurry": 1.5}', "1. It reads as calm"])
      expect(() => read(reply, { hurry })).toThrow(/no option/);
    expect(() => read("card", { team, upset })).toThrow(/no option/);
  });
});
