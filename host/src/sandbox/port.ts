// A worker's side of a Thread.
import { parentPort, receiveMessageOnPort, workerData } from "node:worker_threads";
import { beginRequest, offTheClock } from "./deadline.ts";
import { type FromWorker, failed, unwrap, type Wiring } from "./messages.ts";
import { SpinWait } from "./spin-wait.ts";

export { offTheClock };

function post(message: FromWorker, transfer?: ArrayBuffer[]): void {
  if (!parentPort) throw new Error("Only a worker thread can reach the host.");
  (workerData as Wiring).answers.postMessage(message, transfer);
}

/** Answers requests strictly one after another. The handler adds to `transfer` the buffers that its result gives away. */
export function serve<Message>(handler: (message: Message, transfer: ArrayBuffer[]) => unknown): void {
  const waiting: Message[] = [];
  const spinWait = parentPort && new SpinWait<Message>(parentPort);
  const answerAll = async (): Promise<void> => {
    while (waiting.length > 0) {
      try {
        beginRequest();
        const transfer: ArrayBuffer[] = [];
        const result = handler(waiting[0], transfer);
        post({ reply: { value: result instanceof Promise ? await result : result } }, transfer);
      } catch (error) {
        post({ reply: failed(error) });
      }
      waiting.shift();
      const next = waiting.length === 0 ? spinWait?.next() : undefined;
      if (next !== undefined) waiting.push(next);
    }
  };
  parentPort?.on("message", (message: Message) => {
    if (waiting.push(message) === 1) void answerAll();
  });
}

/** Blocks until `Thread.onHostCall` has answered, and returns or throws as it did. The wait is not the plugin's time. */
export function askHost(message: unknown, transfer?: ArrayBuffer[]): unknown {
  const { answers, answered }: Wiring = workerData;
  return offTheClock(() => {
    Atomics.store(answered, 0, 0);
    post({ ask: message }, transfer);
    // A wake-up meant for the previous question can arrive late.
    while (Atomics.load(answered, 0) === 0) Atomics.wait(answered, 0, 0);
    return unwrap(receiveMessageOnPort(answers)?.message);
  });
}

/** Passes a message to `Thread.onHostCall` without waiting. */
export function tellHost(message: unknown): void {
  post({ tell: message });
}
