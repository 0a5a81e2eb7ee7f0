// What the sessions of one host share.
import { Leases, SharedThreads } from "../../sandbox/shared-threads.ts";
import type { ThreadPool } from "../../sandbox/thread.ts";
import type { Job } from "../job.ts";
import type { HostContext } from "../pipeline-context.ts";
import { Residents } from "./residents.ts";

interface Shared {
  working: SharedThreads;
  /** For plugins that block a thread while the host answers them. */
  waiting: SharedThreads;
  residents: Residents;
}

/** Made for a host's first session, so that a run loads none of this. */
const byPool = new WeakMap<ThreadPool, Shared>();

export function sharedBy({ pool, maxThreads, maxMemory, idleTime }: HostContext): Shared {
  const shared = byPool.get(pool) ?? {
    working: new SharedThreads(pool, maxThreads),
    waiting: new SharedThreads(pool, maxThreads),
    residents: new Residents(maxMemory, idleTime),
  };
  byPool.set(pool, shared);
  return shared;
}

export function onSharedThreads(job: Job): Job {
  const { hostContext, fuel } = job;
  const { working, waiting } = sharedBy(hostContext);
  return {
    ...job,
    hostContext: { ...hostContext, workers: Math.min(hostContext.workers, hostContext.maxThreads) },
    lease: (waits, onHostCall) => new Leases(waits ? waiting : working, fuel.tenant, onHostCall),
  };
}
