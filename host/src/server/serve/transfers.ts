// Bodies on their way in and out. They share one budget of memory, which a client that stalls cannot keep.
import type { IncomingMessage, ServerResponse } from "node:http";

/** A transfer has stalled when it has not moved one piece for `STALL_MS`. */
const PIECE = 64 * 1024;
const STALL_MS = 2000;
/** An answer that nobody reads is dropped after this long, even when its room is not needed. */
const UNREAD_MS = 60_000;

export type UploadFailure = "body-too-large" | "overloaded" | "stalled" | "cut-short";

interface Transfer {
  bytes: number;
  /** When it last completed a piece. */
  movedAt: number;
  isAnswer: boolean;
  drop(): void;
}

export class Transfers {
  private held = 0;
  private readonly moving = new Set<Transfer>();

  constructor(
    private readonly largestBody: number,
    private readonly budget: number,
  ) {}

  /** Reads a request's body, charged as it arrives. It counts against the budget until it is given to `release`. */
  receive(incoming: IncomingMessage): Promise<Buffer | UploadFailure> {
    const stated = Number(incoming.headers["content-length"] ?? Number.NaN);
    // The limits on connections and on waiting requests bound small bodies, so large ones cannot lock them out.
    if (stated > PIECE && !this.makeRoom(stated)) return Promise.resolve("overloaded");
    if (incoming.destroyed) return Promise.resolve("cut-short");
    return new Promise((resolve) => {
      const chunks: Buffer[] = [];
      const upload = this.begin(false, () => fail("stalled"));
      const fail = (failure: UploadFailure): void => {
        if (!this.end(upload)) return;
        incoming.off("data", take);
        chunks.length = 0;
        resolve(failure);
      };
      const take = (chunk: Buffer): void => {
        const bytes = upload.bytes + chunk.length;
        if (Math.floor(bytes / PIECE) > Math.floor(upload.bytes / PIECE)) upload.movedAt = performance.now();
        if (bytes > this.largestBody) fail("body-too-large");
        else if (bytes > PIECE && !this.makeRoom(chunk.length)) fail("overloaded");
        if (!this.moving.has(upload)) return;
        chunks.push(chunk);
        upload.bytes = bytes;
        this.held += chunk.length;
      };
      incoming.on("data", take).on("close", () => fail("cut-short"));
      incoming.on("end", () => this.moving.delete(upload) && resolve(Buffer.concat(chunks.splice(0))));
    });
  }

  release(body: Uint8Array): void {
    this.held -= body.length;
  }

  /** A large answer as a stream, so that it shows whether the client reads. It is charged until it has gone out. */
  send(answer: string | Uint8Array, outgoing: ServerResponse): string | Uint8Array | ReadableStream<Uint8Array> {
    const { socket } = outgoing.req;
    if (answer.length <= PIECE || socket.destroyed) return answer;
    let rest = typeof answer === "string" ? Buffer.from(answer) : answer;
    outgoing.setHeader("content-length", rest.length);
    this.makeRoomForAnswer(rest.length);
    const download = this.begin(true, () => socket.destroy());
    download.bytes = rest.length;
    this.held += rest.length;
    const unread = setTimeout(download.drop, UNREAD_MS).unref();
    const end = (): void => {
      clearTimeout(unread);
      socket.off("close", end);
      this.end(download);
      rest = new Uint8Array();
    };
    // An answer that waits behind another on its connection is not told when that closes.
    socket.setMaxListeners(0).once("close", end);
    outgoing.once("close", end);
    return new ReadableStream({
      pull(controller) {
        if (rest.length === 0) return controller.close();
        download.movedAt = performance.now();
        unread.refresh();
        controller.enqueue(rest.subarray(0, PIECE));
        rest = rest.subarray(PIECE);
      },
    });
  }

  private begin(isAnswer: boolean, drop: () => void): Transfer {
    const transfer = { bytes: 0, movedAt: performance.now(), isAnswer, drop };
    this.moving.add(transfer);
    return transfer;
  }

  /** Returns whether it was still under way. */
  private end(transfer: Transfer): boolean {
    if (!this.moving.delete(transfer)) return false;
    this.held -= transfer.bytes;
    return true;
  }

  private makeRoom(bytes: number): boolean {
    return this.dropUntil(this.budget - bytes, ({ movedAt }) => performance.now() - movedAt > STALL_MS);
  }

  /** Its work is done, so an answer is never refused. Past twice the budget, those read least lately give way. */
  private makeRoomForAnswer(bytes: number): void {
    if (!this.makeRoom(bytes)) this.dropUntil(2 * this.budget - bytes, ({ isAnswer }) => isAnswer);
  }

  private dropUntil(most: number, mayDrop: (transfer: Transfer) => boolean): boolean {
    if (this.held <= most) return true;
    for (const transfer of [...this.moving].filter(mayDrop).sort((a, b) => a.movedAt - b.movedAt)) {
      transfer.drop();
      this.end(transfer);
      if (this.held <= most) return true;
    }
    return false;
  }
}
