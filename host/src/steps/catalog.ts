import type { StepType } from "./step.ts";

/** The trusted steps. Each loads when a pipeline first uses it. */
export const HOST_STEPS: Record<string, () => Promise<StepType>> = {
  read: async () => (await import("./read/step.ts")).read,
  write: async () => (await import("./write/step.ts")).write,
  cast: async () => (await import("./cast.ts")).cast,
  union: async () => (await import("./union/step.ts")).union,
  fail: async () => (await import("./fail.ts")).fail,
  "wasi-command": async () => (await import("./wasi-command/step.ts")).wasiCommand,
  sql: async () => (await import("./sql/step.ts")).sql,
  "kafka-read": async () => (await import("./kafka/read.ts")).kafkaRead,
  "kafka-write": async () => (await import("./kafka/write.ts")).kafkaWrite,
  "postgres-read": async () => (await import("./postgres/read.ts")).postgresRead,
  "postgres-write": async () => (await import("./postgres/write.ts")).postgresWrite,
};
