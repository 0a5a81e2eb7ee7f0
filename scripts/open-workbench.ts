// Opens the built workbench in Chromium, for its tests, its benchmark and its screenshot.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { type Browser, chromium } from "playwright-core";
import { packagePath } from "../host/src/support/paths.ts";

const QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

/** The browser in the variable CHROMIUM, or else `chromium` on the path. */
export function launchBrowser(): Promise<Browser> {
  const executablePath = process.env.CHROMIUM || execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: [...QUIET, "--disable-lcd-text"] });
}

/** Starts `sluiceway ui`, and gives the address that it prints. */
export async function startWorkbench(
  path: string,
  env: Record<string, string> = {},
): Promise<{ address: string; stop(): Promise<void> }> {
  const server = spawn(process.execPath, [packagePath("dist/cli.cjs"), "ui", path], {
    env: { ...process.env, ...env },
  });
  const ended = once(server, "close");
  let said = "";
  server.stderr.on("data", (text) => {
    said += text;
  });
  for await (const address of createInterface(server.stdout)) {
    return {
      address,
      async stop() {
        server.kill();
        await ended;
      },
    };
  }
  await ended;
  throw new Error(`The workbench did not start: ${said}`);
}
