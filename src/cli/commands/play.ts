import { createAdaptorServer } from "@hono/node-server";
import { InputError } from "../../base/errors.js";
import { readSite, siteHandler, siteOutputs, writeSite } from "../../node/playground.js";
import { checkAddress, openPort, urlOf } from "../../node/port.js";
import { printable } from "../../node/streams.js";
import { guardFiles } from "../guard.js";
import { note, print } from "../print/output.js";

interface PlayFlags {
  port: number;
  host: string;
  out?: string;
}

export async function playCommand({ port, host, out }: PlayFlags): Promise<void> {
  checkAddress(host, port);
  if (out === "") throw new InputError("the path is empty. Name a folder to write.");
  if (out === "-") throw new InputError("a site cannot be standard output. Name a folder to write.");
  const site = await readSite();
  if (out !== undefined) {
    await guardFiles(await siteOutputs(site, out));
    await writeSite(site, out);
    return print(`Wrote ${site.size} files to ${printable(out)}. Any static host can serve them, under any path.\n`);
  }
  const server = createAdaptorServer({ fetch: siteHandler(site) });
  await print(`The playground is at ${urlOf(await openPort(server, host, port))}/\n`);
  note("Press Ctrl-C to stop.");
}
