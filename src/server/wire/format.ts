// What a wire format provides. Each translates to and from the terms of /v1/systemone, in which the core works.
import type { ForeignResponse } from "../../schema/foreign-answer.js";
import type { DecisionRequest, Members } from "../../schema/request-reader.js";
import type { Decision } from "../decider.js";
import type { Credit } from "../local.js";

export const UPSTREAM_APIS = ["systemone", "decisions", "chat"] as const;

export type Api = (typeof UPSTREAM_APIS)[number];

/** A request as it came to a route, with the way to respond in its format. */
export interface Exchange extends DecisionRequest {
  members: Members;
  write(decision: Decision): string;
  /** Reads the response of an upstream that speaks this one. */
  read(response: Members): ForeignResponse;
}

export interface RouteFormat {
  api: Api;
  /** The header in which its clients look for a request's id. */
  idHeader: string;
  /** Throws an `InputError` for a request that has no meaning in the core's terms. */
  read(text: string): Exchange;
  /** Adds our own fields to the answers in a response of this format. */
  mark(response: Members): void;
}

/** Asks an upstream. `post` sends a body and gives the parsed response. Throws an `InputError` if that is unsound. */
export type Asker = (request: DecisionRequest, post: (body: unknown) => Promise<Members>) => Promise<ForeignResponse>;

/** Members to add to an answer, each after a comma. */
export const creditText = ({ source, model }: Credit): string =>
  (source ? `,"source":"${source}"` : "") + (model === undefined ? "" : `,"model":${JSON.stringify(model)}`);

/** The value at a path of keys and indices in parsed JSON. */
export const dig = (value: unknown, ...path: (string | number)[]): unknown =>
  path.reduce(
    (inner, key) => (inner instanceof Map ? inner.get(key) : Array.isArray(inner) ? inner[key as number] : undefined),
    value,
  );

export const listAt = (value: unknown, ...path: (string | number)[]): unknown[] => {
  const found = dig(value, ...path);
  return Array.isArray(found) ? found : [];
};

/** The state of a message in parts, each a text or a JSON value. Texts are joined, and JSON keeps its fields. */
export function stateOfParts(parts: readonly unknown[]): unknown {
  if (parts.length === 1) return parts[0] ?? "null";
  const text = parts.filter((part) => typeof part === "string").join("\n");
  const values = parts.filter((part) => typeof part !== "string");
  if (values.length === 0) return text;
  const named = values.map((value, index) => [index === 0 ? "json" : `json_${index + 1}`, value] as const);
  return new Map<string, unknown>([["text", text], ...named]);
}
