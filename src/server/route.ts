// One route of decisions: a body in its format goes to the core, and the decision comes back in that format.
import { InputError } from "../base/errors.js";
import type { CheckedResponse } from "../schema/foreign-answer.js";
import { parseJson, stringifyJson } from "../schema/json.js";
import type { Members } from "../schema/request-reader.js";
import type { Background, Caller } from "./call.js";
import type { Decider } from "./decider.js";
import { HttpError } from "./errors.js";
import type { Source } from "./metrics.js";
import { Turn } from "./turns.js";
import type { Received, Upstream } from "./upstream.js";
import type { Exchange, RouteFormat } from "./wire/format.js";

export interface Routed {
  source: Source;
  body: string;
  headers?: Record<string, string>;
}

/** `members` is there if the upstream speaks the route's format. */
type Forwarded = CheckedResponse & Pick<Received, "headers"> & { members?: Members };

/** Just to read a text of this length may take a whole turn. */
const LONG_TEXT = 32_768;

export class DecisionRoute {
  /** The upstream, if it speaks this route's format, and so may understand a request that we do not. */
  readonly #twin: Upstream | undefined;

  constructor(
    readonly format: RouteFormat,
    private readonly decider: Decider,
    private readonly upstream: Upstream | undefined,
  ) {
    this.#twin = upstream?.settings.api === format.api ? upstream : undefined;
  }

  async answer(text: string, caller: Caller, background: Background | undefined): Promise<Routed> {
    const turn = new Turn(caller.signal);
    if (text.length > LONG_TEXT) await turn.next();
    let request: Exchange;
    try {
      request = this.format.read(text);
    } catch (error) {
      const members = this.#twin && error instanceof InputError && !this.decider.hasVeto ? parseJson(text) : undefined;
      if (members instanceof Map && members.has("questions")) return this.passOn(text, members, caller);
      throw error;
    }
    if (request.images && !this.upstream)
      throw new InputError(`"images" are not supported: a model here reads only text and fields.`);
    const askUpstream = () => this.#ask(text, request, caller);
    const decision = await this.decider.decide({ request, characters: text.length, turn, askUpstream, background });
    const { source, reason, response } = decision;
    const body = response?.members ? this.#marked(response.members) : request.write(decision);
    return { source, body, headers: reason && withReason(response, reason) };
  }

  /** For a request that only the upstream can read. Nothing is learned from it, and a veto could not judge it. */
  async passOn(body: string | Uint8Array, members: Members | undefined, caller: Caller): Promise<Routed> {
    const twin = this.#twin;
    if (!twin || this.decider.hasVeto)
      throw new HttpError(415, "multipart bodies and images are not supported. Send the request as JSON.");
    const received = await this.decider.callUpstream("unsupported", () => twin.send(body, members, caller));
    return { source: "upstream", body: this.#marked(received.members), headers: withReason(received, "unsupported") };
  }

  async #ask(text: string, request: Exchange, caller: Caller): Promise<Forwarded> {
    if (!this.#twin) return (this.upstream as Upstream).ask(request, caller);
    const { members, headers } = await this.#twin.send(text, request.members, caller);
    return { ...(await this.#twin.check(request.questions, headers, () => request.read(members))), members };
  }

  #marked(response: Members): string {
    this.format.mark(response);
    return stringifyJson(response);
  }
}

const withReason = (received: Pick<Received, "headers"> | undefined, reason: string): Record<string, string> => ({
  ...received?.headers,
  "x-skycmd-reason": reason,
});
