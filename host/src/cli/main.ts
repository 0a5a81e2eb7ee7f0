import { program } from "./commands.ts";
import { reportFailure } from "./failure.ts";

process.on("uncaughtException", (error) => process.exit(reportFailure(error)));

program
  .parseAsync()
  .catch((error: unknown) => {
    process.exitCode = reportFailure(error);
  })
  // A command that ends before its standard input does would wait for that. Otherwise Node is gone by then.
  .finally(() => setTimeout(() => process.stdin.destroy(), 100).unref());
