// A handler on a port, and a stop that drops no request.
import { createServer } from "node:http";
import { type AddressInfo, Server, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { getRequestListener } from "@hono/node-server";
import { toResponse } from "../../server/call.js";
import { errorReply, HttpError } from "../../server/errors.js";
import type { Service } from "../../server/handler.js";
import { openPort } from "../port.js";
import { withShortcut } from "./shortcut.js";

export interface Listening {
  address: AddressInfo;
  /** Ends when every request has been answered, and the work behind it done. */
  stop(): Promise<void>;
}

const TIMEOUTS = {
  headersTimeout: 10_000,
  requestTimeout: 30_000,
  connectionsCheckingInterval: 1000,
  // Longer than the usual 60 s of a load balancer, which must be the one to close an idle connection.
  keepAliveTimeout: 75_000,
};
/** A connection that is idle for this long during a stop is closed. A busy one is told to close with its next response. */
const LINGER_MS = 250;

export async function listen(service: Service, host: string, port: number): Promise<Listening> {
  const unfinished = new Set<Promise<unknown>>();
  const background = {
    waitUntil(work: Promise<unknown>): void {
      unfinished.add(work);
      void work.finally(() => unfinished.delete(work));
    },
  };
  const general = getRequestListener((request) => service.handler(request, undefined, background), {
    hostname: "localhost",
    errorHandler: () => toResponse(errorReply(new HttpError(400, "the request's URL or Host header is malformed."))),
  });
  const listener = withShortcut(service, background, general);
  let stopping = false;
  const server = createServer(TIMEOUTS, (incoming, outgoing) => {
    if (stopping) outgoing.shouldKeepAlive = false;
    listener(incoming, outgoing);
  });
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  const address = await openPort(server, host, port);
  // Running out of file descriptors refuses one connection, and need not end the process.
  server.on("error", () => {});
  return {
    address,
    async stop() {
      stopping = true;
      // The HTTP server's own close would cut connections that are just about to send.
      const closed = new Promise((resume) => Server.prototype.close.call(server, () => resume(true)));
      while (!(await Promise.race([closed, sleep(LINGER_MS)]))) {
        server.closeIdleConnections();
        // Node does not count a connection as idle before its first request.
        for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
      }
      await Promise.all(unfinished);
    },
  };
}
