import { type Category, formatProblem, printable, SluicewayError } from "../support/errors.ts";
import { paint, say } from "./terminal.ts";

export const EXIT_STATUS: Record<Category, number> = { run: 1, usage: 2, grant: 3 };

/** Says what went wrong, and gives the exit status. */
export function reportFailure(error: unknown): number {
  if (error instanceof SluicewayError) {
    for (const problem of error.problems) {
      say(`${paint("red", `error[${printable(problem.code)}]`, process.stderr)} ${formatProblem(problem)}`);
    }
    return EXIT_STATUS[error.category];
  }
  const stack = process.env.SLUICEWAY_DEBUG && error instanceof Error && error.stack;
  say(`error[internal] ${printable(String(error))}`);
  say(
    stack ? stack.split("\n").map(printable).join("\n") : "This is a bug in Sluiceway. SLUICEWAY_DEBUG=1 shows where.",
  );
  return EXIT_STATUS.run;
}
