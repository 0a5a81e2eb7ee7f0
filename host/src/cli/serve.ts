import { servePipeline } from "../server/serve/index.ts";
import { announce, listenOptions } from "./listening.ts";
import type { ListenFlags } from "./options.ts";
import { type PipelineOptions, withHost } from "./session.ts";
import { print, untilSignal } from "./terminal.ts";

interface ServeFlags extends PipelineOptions, ListenFlags {
  input?: string;
  maxPending: number;
  maxBody: number;
  batching: boolean;
}

export async function serve(pipeline: string, flags: ServeFlags): Promise<void> {
  await withHost(flags, async (host, call, log) => {
    const limits = { mostPending: flags.maxPending, largestBody: flags.maxBody * 2 ** 20 };
    const server = await servePipeline(host, pipeline, {
      ...call,
      ...listenOptions(flags),
      ...limits,
      input: flags.input,
      batching: flags.batching,
      log,
    });
    const signal = untilSignal();
    announce(server, `Serving ${pipeline}`, log);
    print(server.url);
    await signal;
    log({ level: "info", message: "Answering the requests in flight, then stopping." });
    await server.close();
  });
}
