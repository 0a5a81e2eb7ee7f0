import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { text } from "node:stream/consumers";

const POLL_MILLISECONDS = 20;

export interface Finished {
  seconds: number;
  peakMiB?: number;
  stdout: string;
}

export interface CommandOptions {
  cwd?: string;
  env?: Record<string, string>;
}

/** Runs a program from start to exit, and fails if it does. */
export async function command(program: string, args: string[], options: CommandOptions = {}): Promise<Finished> {
  const start = performance.now();
  const env = { ...process.env, ...options.env };
  const child = spawn(program, args, { cwd: options.cwd, env, stdio: ["ignore", "pipe", "pipe"] });
  let peakMiB: number | undefined;
  const poll = setInterval(async () => {
    peakMiB = (await memoryOf(child.pid, "VmHWM")) ?? peakMiB;
  }, POLL_MILLISECONDS);
  const ended = once(child, "close").finally(() => clearInterval(poll));
  const [[status], stdout, stderr] = await Promise.all([ended, text(child.stdout), text(child.stderr)]);
  if (status !== 0) throw new Error(`${program} ${args.join(" ")} ended with status ${status}:\n${stderr}`);
  return { seconds: (performance.now() - start) / 1000, peakMiB, stdout };
}

/** A process's resident memory in MiB, now or at its peak. Only Linux tells, and only while the process lives. */
export async function memoryOf(pid: number | undefined, field: "VmRSS" | "VmHWM"): Promise<number | undefined> {
  const status = await readFile(`/proc/${pid}/status`, "utf8").catch(() => "");
  const kibibytes = new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1];
  return kibibytes === undefined ? undefined : Number(kibibytes) / 1024;
}
