import { createHost, type Host, type HostOptions } from "../host.ts";
import { createLog, type Log } from "./log.ts";
import type { Pairs } from "./options.ts";

/** What `takesPipeline` and `movesData` add to a command. */
export interface PipelineOptions {
  param?: Pairs;
  grants?: string;
  config?: string;
  workers?: number;
  retries?: number;
  audit?: string;
  logLevel?: Pairs;
  logFormat?: "text" | "json";
  json?: boolean;
}

/** Gives `work` a host and the options for its calls, and closes the host afterwards. */
export async function withHost<Result>(
  options: PipelineOptions,
  work: (host: Host, call: { params: Record<string, string>; grants?: string }, log: Log) => Promise<Result>,
): Promise<Result> {
  const { workers, retries, audit, grants } = options;
  const log = createLog(options.logFormat);
  const logLevels = Object.fromEntries(options.logLevel ?? []) as HostOptions["logLevels"];
  const host = await createHost({ ...(await configOf(options)), workers, retries, audit, logLevels, onLog: log });
  try {
    return await work(host, { params: Object.fromEntries(options.param ?? []), grants }, log);
  } finally {
    await host.close();
  }
}

export async function configOf({ config }: Pick<PipelineOptions, "config">): Promise<HostOptions> {
  return config === undefined ? {} : (await import("./config.ts")).loadConfig(config);
}
