// Planning calls plugins from the main thread. They still run on a worker, under the same deadline.
import type { Thread } from "../../sandbox/thread.ts";
import type { GuestSpec } from "./guest.ts";

export type GuestRequest =
  /** `spec` comes with the first call. `opened` asks for configure and open first; `file` is lent as the last argument. */
  | { type: "call"; guest: number; spec?: GuestSpec; name: string; method: string; args: unknown[]; opened: boolean; file?: string }
  | { type: "dismiss"; guest: number };

let lastGuest = 0;

export class RemoteGuest {
  private readonly id = ++lastGuest;
  private started = false;

  constructor(
    private readonly thread: Thread,
    private readonly spec: GuestSpec,
  ) {}

  /** `describe`, `configure` or `change`. */
  ask(method: string, ...args: unknown[]): Promise<Uint8Array> {
    return this.request({ name: "lifecycle", method, args, opened: false });
  }

  /** A parser's call, made once the plugin is open. */
  parse(method: string, args: unknown[], file?: string): Promise<Uint8Array> {
    return this.request({ name: "parser", method, args, opened: true, file });
  }

  async close(): Promise<void> {
    if (this.started && this.thread.alive) await this.thread.request({ type: "dismiss", guest: this.id } satisfies GuestRequest);
    this.started = false;
  }

  private request(call: Pick<GuestRequest & { type: "call" }, "name" | "method" | "args" | "opened" | "file">): Promise<Uint8Array> {
    const spec = this.started ? undefined : this.spec;
    this.started = true;
    return this.thread.request({ type: "call", guest: this.id, spec, ...call } satisfies GuestRequest);
  }
}
