// Planning calls plugins from the main thread. They still run on a worker, under the same deadline.
import type { Executor } from "../sandbox/thread.ts";
import type { GuestSpec } from "./guest.ts";

export type GuestRequest =
  /** `spec` comes with the first call. `opened` asks for configure and open first; `file` is lent as the last argument. */
  | {
      type: "call";
      guest: number;
      spec?: GuestSpec;
      name: string;
      method: string;
      args: unknown[];
      opened: boolean;
      file?: string;
    }
  | { type: "dismiss"; guest: number }
  | { type: "memory"; guest: number };

let lastGuest = 0;

export class RemoteGuest {
  private readonly id = ++lastGuest;
  private started = false;

  constructor(
    private readonly thread: Executor,
    private readonly spec: GuestSpec,
    private readonly signal: AbortSignal,
  ) {}

  /** `describe`, `configure` or `change`. */
  ask(method: string, ...args: unknown[]): Promise<Uint8Array> {
    return this.request({ name: "lifecycle", method, args, opened: false });
  }

  /** Any other export, once the plugin is open. */
  call<Result = Uint8Array>(name: string, method: string, args: unknown[], file?: string): Promise<Result> {
    return this.request({ name, method, args, opened: true, file });
  }

  /** Bytes of memory that the plugin has now. */
  memory(): Promise<number> {
    return this.thread.request({ type: "memory", guest: this.id } satisfies GuestRequest);
  }

  async close(): Promise<void> {
    if (this.started && this.thread.alive)
      await this.thread.request({ type: "dismiss", guest: this.id } satisfies GuestRequest);
    this.started = false;
  }

  private async request<Result>(
    call: Pick<GuestRequest & { type: "call" }, "name" | "method" | "args" | "opened" | "file">,
  ): Promise<Result> {
    this.signal.throwIfAborted();
    const spec = this.started ? undefined : this.spec;
    this.started = true;
    return this.thread.request(
      { type: "call", guest: this.id, spec, ...call } satisfies GuestRequest,
      undefined,
      this.signal,
    );
  }
}
