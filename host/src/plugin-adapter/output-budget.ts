import { statSync } from "node:fs";
import { runError } from "../support/errors.ts";

/** What a plugin holds back is in its memory or was made from its input. These leave room for it to grow. */
const TIMES_MEMORY = 4;
const TIMES_INPUT = 16;
/** About the most that deflate can expand. */
const TIMES_FILE = 1024;
const MEMORY_PER_REPLY = 1024;

/**
 * Bounds the calls that are repeated until the plugin says that it is done: `finish`, and a parser's `next`.
 * Each has a deadline, but nothing else would end a plugin that always has more.
 */
export class OutputBudget {
  private received = 0;
  private spill = 0;
  private bytes = 0;
  private replies = 0;
  private file?: { path: string; size?: number };

  constructor(
    private readonly plugin: string,
    private readonly memory: number,
  ) {}

  /** A parser begins on a file that it reads by itself. */
  begin(path: string): void {
    this.file = { path };
    this.bytes = 0;
    this.replies = 0;
  }

  /** Its spill file is at least this long. After a resume, that stands for input which an earlier process gave it. */
  spilled(end: number): void {
    this.spill = Math.max(this.spill, end);
  }

  /** Notes a call that has returned, and throws when its result is one too many. */
  count(method: string, args: unknown[], result: unknown): void {
    for (const arg of args) this.received += (arg as { byteLength?: number } | undefined)?.byteLength ?? 0;
    if ((method !== "finish" && method !== "next") || !(result instanceof Uint8Array)) return;
    this.bytes += result.length;
    this.replies++;
    const fileSize = this.fileSize();
    const input = this.received + this.spill;
    const mostBytes = TIMES_MEMORY * this.memory + TIMES_INPUT * input + TIMES_FILE * fileSize;
    const mostReplies = this.memory / MEMORY_PER_REPLY + input + fileSize;
    if (this.bytes <= mostBytes && this.replies <= mostReplies) return;
    const given = `${Math.round(this.bytes / 2 ** 20)} MiB in ${this.replies} replies`;
    const advice = "It may never end; if it only has that much to give, raise `limits.memory` in its grant.";
    throw runError(
      "plugin-output",
      `Plugin "${this.plugin}" still has more after ${given} of \`${method}\`, far more than its input explains. ${advice}`,
    );
  }

  private fileSize(): number {
    if (!this.file) return 0;
    // A parser can go on reading a file that has been moved away, whose size is then unknown.
    this.file.size ??= statSync(this.file.path, { throwIfNoEntry: false })?.size ?? 0;
    return this.file.size;
  }
}
