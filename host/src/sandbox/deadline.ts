// Metered code looks now and then whether its call is overdue or cancelled. A worker cannot interrupt any other,
// so it posts each call's deadline in shared memory, and the watchdog on the main thread ends the worker if one passes.
import { workerData } from "node:worker_threads";
import { runError, type SluicewayError } from "../support/errors.ts";
import { DEADLINE_BYTES } from "./spawn.ts";

/** Who is running, for messages. */
export interface Owner {
  step: string;
  plugin: string;
}

export type Overrun = Owner & { callTime: number };

const LONGEST_NAME = 160;
/** This much of every wait counts as the plugin's time, so that a loop of quick host calls also ends. */
const CHARGED_WAIT_MS = 0.25;
/** How long the watchdog leaves an overdue call of metered code to end by itself. */
const BACKSTOP_MS = 1000;
/** A call that is found overdue has this long to end: it may merely have slept through a suspension of the process. */
const LAST_CHANCE_MS = 20;
const LONGEST_SLEEP_MS = 10;

export class OutOfTime extends Error {
  constructor(readonly overrun: Overrun) {
    super();
  }
}

export function cancelledWork(): SluicewayError {
  return runError("cancelled", "The work was cancelled.");
}

/** The memory that one worker shares with its watchdog. */
export class SharedDeadline {
  readonly buffer: SharedArrayBuffer;
  /** The deadline on `now`'s clock, or 0; then the length of the label. */
  private readonly numbers: Float64Array;
  /** The number of the request that is cancelled. */
  private readonly cancelled: Int32Array;
  private readonly label: Uint8Array;
  private shown: Uint8Array | undefined;

  constructor(buffer = new SharedArrayBuffer(DEADLINE_BYTES)) {
    this.buffer = buffer;
    this.numbers = new Float64Array(buffer, 0, 2);
    this.cancelled = new Int32Array(buffer, 16, 1);
    this.label = new Uint8Array(buffer, 24);
  }

  cancel(request: number): void {
    Atomics.store(this.cancelled, 0, request);
  }

  isCancelled(request: number): boolean {
    return request > 0 && Atomics.load(this.cancelled, 0) === (request | 0);
  }

  post(deadline: number, label?: Uint8Array): void {
    if (label && label !== this.shown) {
      this.label.set(label);
      this.numbers[1] = label.length;
      this.shown = label;
    }
    this.numbers[0] = deadline;
  }

  /** The deadline that has passed, or 0. */
  overdue(): number {
    const deadline = this.numbers[0];
    return deadline < now() ? deadline : 0;
  }

  /** The call that runs now, or ran last. */
  latest(): Overrun | undefined {
    const text = Buffer.from(this.label.subarray(0, this.numbers[1])).toString();
    return text ? JSON.parse(text) : undefined;
  }
}

// On the main thread nobody reads it, and calls have no deadline.
const sharedDeadline = new SharedDeadline(workerData?.sharedDeadline);
let running: Timer | undefined;
let deadline = 0;
let request = 0;
let overdueSince = 0;

/** Both sides number a worker's requests from 1. */
export function beginRequest(): void {
  request++;
}

/** Throws if the running call is of metered code, and must end. */
export function checkInterrupts(): void {
  if (!running?.backstop) return;
  if (sharedDeadline.isCancelled(request)) throw cancelledWork();
  const time = now();
  if (time <= deadline) return;
  if (overdueSince < deadline) overdueSince = time;
  if (time - overdueSince > LAST_CHANCE_MS) throw new OutOfTime(running.overrun);
}

function post(timer: Timer | undefined): void {
  sharedDeadline.post(timer ? deadline + timer.backstop : 0, timer?.label);
}

/** Milliseconds on a clock that all threads share. */
function now(): number {
  const time = process.hrtime();
  return time[0] * 1e3 + time[1] / 1e6;
}

/** Holds the calls of one instance to their time limit. */
export class Timer {
  readonly label: Uint8Array;
  readonly overrun: Overrun;
  /** Milliseconds from the deadline until the watchdog acts. */
  readonly backstop: number;
  private readonly callTime: number;

  constructor({ step, plugin }: Owner, callTime: number, metered = false) {
    this.backstop = metered ? BACKSTOP_MS : 0;
    this.overrun = { step: step.slice(0, LONGEST_NAME), plugin: plugin.slice(-LONGEST_NAME), callTime };
    this.label = Buffer.from(JSON.stringify(this.overrun));
    this.callTime = callTime;
  }

  /** Gives the running call its whole time again. */
  renew(): void {
    deadline = now() + this.callTime;
    post(this);
  }

  /** A call may come from within another plugin's call, which is then charged for it too. */
  time<T>(call: () => T): T {
    const outer = running;
    const outerDeadline = deadline;
    const start = now();
    // The caller's deadline has passed, and stays up until the watchdog has seen it.
    if (outer && outerDeadline < start) return call();
    const ownDeadline = start + this.callTime;
    running = this;
    deadline = ownDeadline;
    post(this);
    try {
      return call();
    } finally {
      const waited = deadline - ownDeadline;
      running = outer;
      deadline = outer ? outerDeadline + waited : 0;
      post(outer);
    }
  }
}

/** Runs host work, such as a wait, that is not the plugin's time. */
export function offTheClock<T>(work: () => T): T {
  if (!running) return work();
  const [paused, pausedDeadline, start] = [running, deadline, now()];
  running = undefined;
  // A deadline that has passed stays up, or a plugin could hide from the watchdog in its waits.
  sharedDeadline.post(pausedDeadline < start ? pausedDeadline + paused.backstop : 0);
  try {
    return work();
  } finally {
    running = paused;
    deadline = pausedDeadline + (pausedDeadline < start ? 0 : Math.max(0, now() - start - CHARGED_WAIT_MS));
    post(paused);
  }
}

/** Blocks this thread. A sleep is the plugin's own time, so its deadline still holds. */
export function sleep(milliseconds: number): void {
  const never = new Int32Array(new SharedArrayBuffer(4));
  for (const end = now() + milliseconds; now() < end; checkInterrupts())
    Atomics.wait(never, 0, 0, Math.min(end - now(), LONGEST_SLEEP_MS));
}
