#!/usr/bin/env node
import { program } from "./commands.ts";
import { reportFailure } from "./failure.ts";

process.on("uncaughtException", (error) => process.exit(reportFailure(error)));

program.parseAsync().catch((error: unknown) => {
  process.exitCode = reportFailure(error);
});
