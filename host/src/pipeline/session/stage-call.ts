import type { Payload } from "../../step-api/payload.ts";
import { SluicewayError } from "../../support/errors.ts";
import type { Forward } from "../run/runner.ts";
import type { Stage } from "../run/stage.ts";
import type { StageOutput } from "../worker/messages.ts";

const blamed = new WeakSet<Error>();

/** A stage in a session: the least busy worker takes one payload, whatever else is under way or has failed. */
export async function callStage(
  stage: Stage,
  input: string,
  payload: Payload,
  forward: Forward,
  signal?: AbortSignal,
): Promise<void> {
  await stage.passOn(await dispatch(stage, input, payload, signal), forward);
}

/** A thread that is ended fails all its requests with one error. Only the first had begun; the others go again. */
async function dispatch(stage: Stage, input: string, payload: Payload, signal?: AbortSignal): Promise<StageOutput> {
  for (;;) {
    try {
      if (!stage.workerPool.intact && stage.stateless) await stage.workerPool.ready();
      return await stage.dispatch(input, payload, "leastBusy", signal);
    } catch (error) {
      if (!(error instanceof SluicewayError) || error.code !== "plugin-time" || !stage.stateless) throw error;
      if (blamed.has(error)) continue;
      blamed.add(error);
      throw error;
    }
  }
}
