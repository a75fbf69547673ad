// The little that a decision needs of HTTP. A web `Request` has it all, and Node can offer it far more cheaply.

export interface Caller {
  headers: Pick<Headers, "get"> & { forEach(visit: (value: string, name: string) => void): void };
  signal: Pick<AbortSignal, "aborted">;
}

/** Cloudflare's execution context, or any other that keeps work alive after its response. */
export interface Background {
  waitUntil(work: Promise<unknown>): void;
}

export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string;
}

export const JSON_TYPE = "application/json; charset=utf-8";

export const toResponse = ({ status, headers, body }: Reply): Response => new Response(body, { status, headers });
