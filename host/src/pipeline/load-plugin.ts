import { describeRequests } from "../grants/index.ts";
import { PLUGIN_BYTES, type Plugin } from "../plugin-adapter/plugin.ts";
import { inspectPlugin } from "./catalog.ts";
import { type Job, loadJob } from "./job.ts";

/** What errors call a plugin whose manifest has not been read yet. */
const USE = "upload";

/** Admits a component and asks it for its manifest, in the sandbox and with no capability. */
export async function loadPlugin({ hostContext, options }: Job, bytes: Uint8Array): Promise<Plugin> {
  const pending = {} as Plugin;
  PLUGIN_BYTES.set(pending, bytes);
  const job = loadJob(hostContext, { steps: {} }, { ...options, steps: {}, plugins: { [USE]: pending } });
  const { manifest, digest, signer } = await inspectPlugin(job, USE);
  const requests = structuredClone(manifest.requests ?? {});
  const plugin = { manifest: structuredClone(manifest), requests, asks: describeRequests(requests), digest, signer };
  PLUGIN_BYTES.set(plugin, bytes);
  return Object.freeze(plugin);
}
