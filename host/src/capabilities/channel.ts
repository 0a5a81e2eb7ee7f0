// What the imports, which run on a worker, and the broker, which runs on the main thread, say to each other.
import { askHost, tellHost } from "../sandbox/port.ts";
import { runError } from "../support/errors.ts";
import type { Service } from "./broker/service.ts";
import { Refused, type Result } from "./refusal.ts";

/** A plugin's ticket to the broker. It holds no secret and no permission: the broker checks each call. */
export interface Access {
  id: number;
  /** The index in `LEVELS` of the lowest level that is logged. */
  logFrom: number;
  /** A fixed time, in milliseconds. */
  clock?: number;
  /** Fixes the random bytes. */
  seed?: string;
  /** Bytes that the step may write to disk. */
  disk: number;
  /** The names under which a call goes to the embedder and not to another plugin. */
  hostFunctions?: string[];
}

export interface HostCall {
  access: number;
  /** Tells the instances of a step apart. */
  instance: string;
  name: keyof Service;
  args: unknown[];
}

type Args<Name extends keyof Service> = Parameters<Service[Name]>;
type Answer<Name extends keyof Service> = Awaited<ReturnType<Service[Name]>>;

const TOO_EARLY = "No capability works during start-up or describe.";

/** One instance's line to the broker. It is dead until `enable`. */
export class Channel {
  private readonly ticket: Access | undefined;
  private instance: string | undefined;
  /** Undefined while no capability may work. */
  access: Access | undefined;

  constructor(ticket: Access | undefined) {
    this.ticket = ticket;
  }

  enable(): void {
    this.access = this.ticket;
  }

  get hasCalled(): boolean {
    return this.instance !== undefined;
  }

  /** For a call that can be refused. */
  allowed(): Access {
    if (!this.access) throw new Refused("denied", TOO_EARLY);
    return this.access;
  }

  /** For a call that cannot be refused, and so traps. */
  required(): Access {
    if (!this.access) throw runError("capability-too-early", TOO_EARLY);
    return this.access;
  }

  ask<Name extends keyof Service>(name: Name, ...args: Args<Name>): Answer<Name> {
    return this.handOver([], name, ...args);
  }

  /** Like `ask`, and gives these buffers away, so that they do not wait here for the garbage collector. */
  handOver<Name extends keyof Service>(buffers: ArrayBuffer[], name: Name, ...args: Args<Name>): Answer<Name> {
    const result = askHost(this.call(name, args), buffers) as Result<Answer<Name>>;
    if (result.tag === "err") throw new Refused(result.val.reason, result.val.message);
    return result.val;
  }

  /** Does not wait, so the caller must bound how often it is used. */
  tell<Name extends keyof Service>(name: Name, ...args: Args<Name>): void {
    tellHost(this.call(name, args));
  }

  close(): void {
    if (this.access && this.instance) this.tell("release");
    this.access = undefined;
  }

  private call(name: keyof Service, args: unknown[]): HostCall {
    const access = this.allowed().id;
    this.instance ??= Math.random().toString(36);
    return { access, instance: this.instance, name, args };
  }
}
