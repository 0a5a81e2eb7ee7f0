import { SluicewayError } from "./errors.ts";

/** Eight repeats wait about 25 s in all. */
export const DEFAULT_RETRIES = 8;
const FIRST_WAIT = 100;
const LONGEST_WAIT = 30_000;

/** Milliseconds to wait after failed attempt number `attempt`, from 0. Throws when it is time to give up. */
export function backOff(error: unknown, attempt: number, retries: number): number {
  if (!(error instanceof SluicewayError) || !error.problems[0].retryable) throw error;
  if (attempt < retries) return Math.min(FIRST_WAIT * 2 ** attempt, LONGEST_WAIT);
  const [problem] = error.problems;
  throw attempt === 0
    ? error
    : new SluicewayError([{ ...problem, message: `${problem.message} (tried ${attempt + 1} times)` }]);
}
