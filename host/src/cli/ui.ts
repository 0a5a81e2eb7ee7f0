import { statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { serveWorkbench } from "../server/workbench/index.ts";
import { printable, usageError } from "../support/errors.ts";
import { listenOptions } from "./listening.ts";
import type { ListenFlags } from "./options.ts";
import { configOf, type PipelineOptions } from "./session.ts";
import { print, say, untilSignal } from "./terminal.ts";

export async function ui(
  path: string,
  flags: ListenFlags & Pick<PipelineOptions, "workers" | "audit" | "config">,
): Promise<void> {
  const file = /\.ya?ml$/i.test(path) ? basename(path) : undefined;
  const root = resolve(file ? dirname(path) : path);
  if (!statSync(root, { throwIfNoEntry: false })?.isDirectory())
    throw usageError("not-a-folder", "This is neither a folder nor a .yaml file in one.", { file: path });

  const options = listenOptions(flags);
  const server = await serveWorkbench(root, options, {
    ...(await configOf(flags)),
    workers: flags.workers,
    audit: flags.audit,
  });
  const signal = untilSignal();
  // A fragment never leaves the browser. A token that the operator chose stays out of the log: the page asks for it.
  const fragment = new URLSearchParams({ ...(file && { file }), ...(!options.token && { token: server.token }) });
  say(`The workbench is serving ${printable(root)}. Open this address, and press Ctrl+C here to stop:`);
  print(`${server.url}/#${fragment}`);
  await signal;
  await server.close();
}
