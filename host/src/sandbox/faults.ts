// Words for the ways in which a plugin's instance can fail.
import { runError, SluicewayError, usageError } from "../support/errors.ts";
import { OutOfTime, type Overrun, type Owner } from "./deadline.ts";
import { OutOfFuel } from "./fuel.ts";
import { MOST_CROSSING_MIB, Oversized } from "./gate.ts";
import { WasiRefusal } from "./wasi.ts";
import { MOST_TABLE_ENTRIES } from "./wasm/module.ts";

const LONGEST_MESSAGE = 2000;
const OUT_OF_MEMORY = /out of memory|memory allocation of \d+ bytes failed|allocation too large/i;

/** What the host knows about an instance when it fails. */
interface Circumstances {
  owner: Owner;
  memoryLimit: number;
  lastWords?: string;
  /** It has used over half of what a memory, or a table, may grow to. */
  memoryCrowded: boolean;
  tableCrowded: boolean;
  /** The guest's own frames in the error's stack, if it has any. */
  stack?: string;
}

export function explainFault(error: unknown, circumstances: Circumstances): SluicewayError {
  const { owner, memoryLimit, lastWords, memoryCrowded, tableCrowded, stack } = circumstances;
  const fault = (code: string, what: string): SluicewayError =>
    runError(code, `Plugin "${owner.plugin}" ${what}`, { step: owner.step, ...(stack && { detail: stack }) });
  if (error instanceof OutOfFuel) {
    const advice = "It may be in an endless loop; if it only needs more, raise `limits.fuel` in its grant.";
    return fault("plugin-fuel", `used over ${error.limit} fuel in one call. ${advice}`);
  }
  if (error instanceof OutOfTime) return outOfTime(error.overrun, stack);
  if (error instanceof SluicewayError) return error.at({ step: owner.step });
  if (error instanceof Oversized) {
    return fault(
      "bad-reply",
      `handed over too much at once: the limit is ${MOST_CROSSING_MIB} MiB, or a quarter of that in strings.`,
    );
  }
  if (error instanceof WasiRefusal) return fault("plugin-trap", `${error.message}. ${lastWords ?? ""}`.trim());
  const reason = clip(error instanceof Error ? error.message : String(error)).replace(/^wasm trap: /, "");
  if (/call stack/.test(reason)) return fault("plugin-trap", "recursed too deeply and used up its call stack.");
  if (error instanceof RangeError && /out of memory|could not allocate/i.test(reason)) {
    const advice =
      "Each Wasm memory reserves about 10 GiB of address space that it never uses, so lift any `ulimit -v`.";
    return fault("plugin-memory", `could not be given its memory. ${advice}`);
  }
  // The engine reports a refused growth only to the guest, so one that traps without a word is judged by its size.
  if (lastWords === undefined ? stack !== undefined && memoryCrowded : OUT_OF_MEMORY.test(lastWords)) {
    return fault("plugin-memory", `ran out of memory. ${memoryAdvice(memoryLimit)}`);
  }
  if (lastWords !== undefined) return fault("plugin-trap", `stopped: ${clip(lastWords).trim()}`);
  if (stack === undefined) return fault("bad-reply", `broke the contract: ${reason}.`);
  if (tableCrowded) return fault("plugin-memory", `outgrew the limit of ${MOST_TABLE_ENTRIES} entries in a table.`);
  return fault("plugin-trap", `trapped: ${reason}.`);
}

export function outOfTime({ step, plugin, callTime }: Overrun, stack?: string): SluicewayError {
  const advice = "It may be in an endless loop; if it only needs longer, raise `limits.call-time` in its grant.";
  const message = `Plugin "${plugin}" ran for over ${callTime / 1000} s in one call. ${advice}`;
  return runError("plugin-time", message, { step, ...(stack && { detail: stack }) });
}

export function tooLargeToStart({ step, plugin }: Owner, memoryLimit: number): SluicewayError {
  return runError("plugin-memory", `Plugin "${plugin}" needs more memory to start. ${memoryAdvice(memoryLimit)}`, {
    step,
  });
}

export function invalidCode(error: unknown, file: string | undefined): SluicewayError {
  return usageError("bad-plugin", `This plugin's code is not valid: ${clip((error as Error).message)}.`, { file });
}

/** The `failure` of wit/types.wit, which a plugin returned in good order. */
export function returnedFailure(thrown: unknown, { step }: Owner): SluicewayError | undefined {
  if (thrown instanceof Error || typeof thrown !== "object" || thrown === null) return undefined;
  const { code, message, retryable } = thrown as { code: string; message: string; retryable: boolean };
  return runError(/^[a-z][a-z0-9-]{0,63}$/.test(code) ? code : "plugin-failed", clip(message), { step, retryable });
}

function memoryAdvice(limit: number): string {
  return `Its limit is ${Number((limit / 2 ** 20).toFixed(2))} MiB; raise \`limits.memory\` in its grant if it needs more.`;
}

function clip(text: string): string {
  return text.length > LONGEST_MESSAGE ? `${text.slice(0, LONGEST_MESSAGE)}…` : text;
}
