import type { PluginStepType } from "../plugin-adapter/context.ts";

/** The trusted steps. Each loads when a pipeline first uses it. */
export const HOST_STEPS: Record<string, () => Promise<PluginStepType>> = {
  read: async () => (await import("../steps/read/step.ts")).read,
  write: async () => (await import("../steps/write/step.ts")).write,
  cast: async () => (await import("../steps/cast.ts")).cast,
  union: async () => (await import("../steps/union/step.ts")).union,
  fail: async () => (await import("../steps/fail.ts")).fail,
  "wasi-command": async () => (await import("../steps/wasi-command/step.ts")).wasiCommand,
  sql: async () => (await import("../steps/sql/step.ts")).sql,
  "kafka-read": async () => (await import("../connectors/kafka/read.ts")).kafkaRead,
  "kafka-write": async () => (await import("../connectors/kafka/write.ts")).kafkaWrite,
  "postgres-read": async () => (await import("../connectors/postgres/read.ts")).postgresRead,
  "postgres-write": async () => (await import("../connectors/postgres/write.ts")).postgresWrite,
};
