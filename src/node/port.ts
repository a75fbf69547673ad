// The address of a command that listens.
import { once } from "node:events";
import type { AddressInfo, Server } from "node:net";
import { InputError, messageOf, show, wholeNumber } from "../base/errors.js";

export function checkAddress(host: string, port: number): void {
  wholeNumber("--port", port, 0, 65535);
  // Node would take it for every address.
  if (host.trim() === "") throw new InputError("--host is empty. Give an address, or leave it out for loopback.");
}

function explainListenError(error: unknown, host: string, port: number): InputError {
  const { code } = error as NodeJS.ErrnoException;
  if (code === "EADDRINUSE") return new InputError(`port ${port} is in use. Stop what has it, or give another --port.`);
  if (code === "EACCES") return new InputError(`permission to use port ${port} is denied. Give a --port above 1023.`);
  return new InputError(
    `cannot listen on ${show(host)} (${code ?? messageOf(error)}). Give an address of this machine as --host.`,
  );
}

export async function openPort(server: Server, host: string, port: number): Promise<AddressInfo> {
  await once(server.listen({ host, port, backlog: 4096 }), "listening").catch((error) => {
    throw explainListenError(error, host, port);
  });
  return server.address() as AddressInfo;
}

export const urlOf = ({ address, family, port }: AddressInfo): string =>
  `http://${family === "IPv6" ? `[${address}]` : address}:${port}`;
