import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { createAdaptorServer } from "@hono/node-server";
import { InputError, messageOf, wholeNumber } from "../base/errors.js";
import { readSite, siteHandler, writeSite } from "../node/playground.js";
import { note, print, printable } from "./output.js";

interface PlayFlags {
  port: number;
  host: string;
  out?: string;
}

export async function playCommand({ port, host, out }: PlayFlags): Promise<void> {
  wholeNumber("the port", port, 0, 65535);
  // Node takes an empty host for every address.
  if (host.trim() === "") throw new InputError("the host is empty. Give an address such as 127.0.0.1.");
  if (out === "") throw new InputError("the path is empty. Name a folder to write.");
  if (out === "-") throw new InputError("a site cannot be standard output. Name a folder to write.");
  const site = await readSite();
  if (out !== undefined) {
    await writeSite(site, out);
    return print(`Wrote ${site.size} files to ${printable(out)}. Any static host can serve them, under any path.\n`);
  }
  const server = createAdaptorServer({ fetch: siteHandler(site) });
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    throw new InputError(
      `cannot listen on port ${port} of ${host} (${messageOf(error)}). Pass another --port or --host.`,
    );
  }
  const address = server.address() as AddressInfo;
  await print(`The playground is at http://${host.includes(":") ? `[${host}]` : host}:${address.port}/\n`);
  note("Press Ctrl-C to stop.");
}
