// A discarded instance's memory is freed by the garbage collector, which an idle thread has no cause to run.
const WORTH_COLLECTING = 16 * 2 ** 20;
const DELAY_MS = 1000;

let discarded = 0;
let isScheduled = false;

export function noteDiscarded(bytes: number): void {
  discarded += bytes;
  if (isScheduled || discarded < WORTH_COLLECTING) return;
  isScheduled = true;
  setTimeout(() => {
    [discarded, isScheduled] = [0, false];
    // The only way to ask for a collection without a flag, which would void the recorded bytecode.
    void process.getBuiltinModule("node:vm").measureMemory({ execution: "eager" });
  }, DELAY_MS).unref();
}
