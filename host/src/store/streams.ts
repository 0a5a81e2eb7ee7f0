// Standard input and output, or a caller's streams in their place. What a stream has taken cannot be taken back.
import { runError } from "../support/errors.ts";
import { fileProblem } from "../support/files.ts";
import { type ByteStore, type Listing, STANDARD, type StoredObject, type Upload } from "./store.ts";

export interface Streams {
  input?: AsyncIterable<Uint8Array>;
  /** Awaited before the next call. It may keep the bytes. */
  output?(bytes: Uint8Array): Promise<void> | void;
}

const ignore = (): void => {};

export function streamObject(path: string, name: string, stream: () => AsyncIterable<Uint8Array>): StoredObject {
  const open = (): never => {
    throw new Error("A stream has no ranges.");
  };
  return { path, name, size: 0, changed: 0, version: "", open, stream };
}

/** Every path means the same stream. Where one is not given, it is the process's own. */
export class StreamStore implements ByteStore {
  /** `signal` ends a read of standard input that still waits, which would keep Node alive. */
  constructor(
    private readonly streams: Streams,
    private readonly signal?: AbortSignal,
  ) {}

  resolve(): string {
    return STANDARD;
  }

  async list(): Promise<Listing> {
    const { input } = this.streams;
    if (!input) this.signal?.addEventListener("abort", () => process.stdin.destroy());
    const object = streamObject(STANDARD, input ? "input" : "standard input", () => input ?? process.stdin);
    return { objects: [object], many: false };
  }

  async stat(): Promise<undefined> {}

  async listPartitions(): Promise<string[]> {
    return [];
  }

  async remove(): Promise<void> {}

  async put(): Promise<Upload> {
    const { output } = this.streams;
    const upload = {
      length: 0,
      async append(bytes: Uint8Array) {
        upload.length += bytes.length;
        await (output ? output(new Uint8Array(bytes)) : print(bytes));
      },
      async sync() {},
      async pause() {},
      async publish() {},
      publishNew: async () => true,
      async discard() {},
    };
    return upload;
  }
}

function print(bytes: Uint8Array): Promise<void> {
  // The callback gets the error too; without a listener the event would end the process.
  process.stdout.off("error", ignore).on("error", ignore);
  return new Promise<void>((resolve, reject) => {
    process.stdout.write(bytes, (error) => (error ? reject(error) : resolve()));
  }).catch((error: NodeJS.ErrnoException) => {
    if (error.code === "EPIPE") throw runError("closed-pipe", "the program reading standard output has closed it.");
    throw runError(...fileProblem(error, "write to standard output"));
  });
}
