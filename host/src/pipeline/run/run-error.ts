import { type Problem, SluicewayError } from "../../support/errors.ts";
import type { RunSummary } from "../results.ts";

/** A failed run, with how far it got. */
export class RunError extends SluicewayError {
  constructor(
    problems: readonly [Problem, ...Problem[]],
    readonly summary: RunSummary,
  ) {
    super(problems);
  }
}
