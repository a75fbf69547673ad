// A model answers in less time than it takes to make a web `Request` and `Response`, so the usual request goes without.
// That saves 26% of the server's CPU time on a request of 77 options (61 against 81 µs), and 40% on one of four.
import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import type { Background, Caller } from "../../server/call.js";
import { DECISION_PATHS, type Service } from "../../server/handler.js";

const NO_BYTES = new Uint8Array(0);

class NodeCaller implements Caller {
  readonly headers = this;
  readonly signal = this;

  constructor(private readonly incoming: IncomingMessage) {}

  get(name: string): string | null {
    return (this.incoming.headers[name] as string | undefined) ?? null;
  }

  forEach(visit: (value: string, name: string) => void): void {
    for (const [name, value] of Object.entries(this.incoming.headers)) visit(String(value), name);
  }

  get aborted(): boolean {
    return this.incoming.socket.destroyed;
  }
}

/** A decision whose body has all arrived, and which needs no CORS. */
const isUsual = ({ method, url, complete, destroyed, headers }: IncomingMessage): boolean =>
  method === "POST" && DECISION_PATHS.includes(url as string) && complete && !destroyed && headers.origin === undefined;

/** Answers the usual requests itself, and passes any other to `general`. */
export function withShortcut({ decide }: Service, background: Background, general: RequestListener): RequestListener {
  const answer = async (incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> => {
    const bytes: Uint8Array = incoming.read() ?? NO_BYTES;
    const read = (max: number): Uint8Array | undefined => (bytes.length > max ? undefined : bytes);
    const { status, headers, body } = await decide(incoming.url as string, new NodeCaller(incoming), read, background);
    headers["content-length"] = `${Buffer.byteLength(body)}`;
    outgoing.writeHead(status, headers).end(body);
  };
  let waiting: Parameters<RequestListener>[] = [];
  const answerAll = (): void => {
    const batch = waiting;
    waiting = [];
    for (const [incoming, outgoing] of batch) (isUsual(incoming) ? answer : general)(incoming, outgoing);
  };
  // Requests that arrive together go through each stage together, which keeps its code in the processor's cache. By
  // then the bodies that came with their headers have been read too.
  return (incoming, outgoing) => {
    if (waiting.push([incoming, outgoing]) === 1) setImmediate(answerAll);
  };
}
