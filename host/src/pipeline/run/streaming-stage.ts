import type { Payload } from "../../step-api/payload.ts";
import type { Runner } from "./runner.ts";
import { Stage } from "./stage.ts";

/** Payloads under way for each thread: one at work, one waiting, and one being passed on. */
const DEPTH = 3;

/** A stage in a run: it keeps its workers busy with a stream of payloads, and passes the results on in order. */
export class StreamingStage extends Stage implements Runner {
  private readonly window: Promise<void>[] = [];
  private passedOn: Promise<void> = Promise.resolve();

  async push(input: string, payload: Payload): Promise<void> {
    const output = this.dispatch(input, payload, "roundRobin");
    // A thread that was ended can hold up the payloads before this one, so its failure cannot wait its turn.
    output.catch((error) => this.workerPool.intact || this.execution.fail(error));
    this.passedOn = this.passedOn.then(async () => this.passOn(await output, this.forward));
    this.passedOn.catch((error) => this.execution.fail(error));
    this.window.push(this.passedOn);
    if (this.window.length >= (this.execution.options.lazy ? 1 : DEPTH * this.workerPool.members.length))
      await this.window.shift();
  }

  async settle(): Promise<void> {
    this.window.length = 0;
    await this.passedOn;
  }
}
