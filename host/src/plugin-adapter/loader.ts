import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { CapabilityBroker } from "../capabilities/broker.ts";
import type { FuelLedger } from "../capabilities/fuel-account.ts";
import type { Kind, Manifest } from "../contract/documents.ts";
import { readManifest } from "../contract/read.ts";
import { type Grant, type Grants, grantFor } from "../grants/index.ts";
import { FILES } from "../sandbox/component.ts";
import { DEFAULT_LIMITS } from "../sandbox/instance.ts";
import type { Executor } from "../sandbox/thread.ts";
import { usageError } from "../support/errors.ts";
import type { GuestSpec } from "./guest.ts";
import { blame } from "./operator.ts";
import { RemoteGuest } from "./remote.ts";
import { bundledNames, installedNames, type PluginSources, type Resolved, resolvePlugin } from "./resolve.ts";

/** Looked at first, so that the usual run describes no plugin that it does not use. */
const USUAL_FORMATS = ["csv", "json"];

export interface LoadedPlugin extends Resolved {
  use: string;
  manifest: Manifest;
}

/** What the plugins of one pipeline share. */
export interface PluginScope extends PluginSources {
  grants: Grants;
  broker: CapabilityBroker;
  settings: Record<string, Record<string, unknown>>;
  preview: boolean;
  form: boolean;
  /** Names of host steps, to suggest beside those of plugins. */
  hostSteps: readonly string[];
  /** By digest. */
  manifests: Map<string, Manifest>;
  /** Once it has aborted, the thread is no longer this pipeline's. */
  signal: AbortSignal;
  fuel: FuelLedger;
  /** Whether plugins without a fuel limit are metered too. */
  meterAll: boolean;
  workers: number;
  thread(seat: number): Executor;
}

/** Finds the plugins of one step, and opens the instances that planning asks. */
export class PluginLoader {
  private readonly remotes: RemoteGuest[] = [];

  constructor(
    protected readonly scope: PluginScope,
    protected readonly step: string,
  ) {}

  async load(use: string): Promise<LoadedPlugin> {
    const { hostSteps, manifests } = this.scope;
    const resolved = await resolvePlugin(use, this.scope, hostSteps);
    const { digest } = resolved.component;
    const manifest = manifests.get(digest) ?? (await this.describe(use, resolved));
    manifests.set(digest, manifest);
    return { use, ...resolved, manifest };
  }

  /** The bundled or installed plugin that reads or writes files with this extension. */
  async formatFor(kind: "parser" | "exporter", extension: string): Promise<LoadedPlugin | undefined> {
    const first = async (names: string[]): Promise<LoadedPlugin | undefined> => {
      for (const use of names) {
        // One broken plugin in the user's library must not keep the others from being found.
        const plugin = await this.load(use).catch((error) => (use.includes("@") ? undefined : Promise.reject(error)));
        if (plugin?.manifest.kinds[kind]?.extensions?.includes(extension)) return plugin;
      }
      return undefined;
    };
    return (
      (await first(USUAL_FORMATS)) ?? first([...bundledNames(), ...(this.scope.listed ? [] : await installedNames())])
    );
  }

  /** Closes the instances that planning used. */
  async close(): Promise<void> {
    await Promise.allSettled(this.remotes.splice(0).map((remote) => remote.close()));
  }

  private async describe(use: string, resolved: Resolved): Promise<Manifest> {
    // The build has asked the bundled plugins, so that a run can plan while its worker starts.
    const manifest = resolved.bundled
      ? readManifest(readFileSync(join(resolved.component.folder, FILES.manifest)))
      : await this.ask(use, this.remote(this.guestSpec(use, resolved)).ask("describe"), readManifest);
    const lacking = Object.keys(manifest.kinds).find((kind) => !resolved.component.kinds.includes(kind as Kind));
    if (lacking)
      throw usageError("bad-manifest", `plugin "${use}" describes a ${lacking} but does not export one. Rebuild it.`);
    return manifest;
  }

  protected ask<Document>(
    use: string,
    reply: Promise<Uint8Array>,
    read: (bytes: Uint8Array) => Document,
  ): Promise<Document> {
    return reply.then(read).catch((error) => Promise.reject(blame(error, use)));
  }

  grantOf({ use, component, signer, bundled }: Resolved & { use: string }): Grant {
    return grantFor(this.scope.grants, { use, digest: component.digest, signer, bundled });
  }

  protected guestSpec(use: string, resolved: Resolved): GuestSpec {
    const {
      memory = DEFAULT_LIMITS.memory,
      callTime = DEFAULT_LIMITS.callTime,
      fuel = this.scope.meterAll ? Number.POSITIVE_INFINITY : undefined,
    } = this.grantOf({
      ...resolved,
      use,
    }).limits;
    const account = fuel === undefined ? undefined : this.scope.fuel.account(this.step);
    return { component: resolved.component, limits: { memory, callTime, fuel }, account, step: this.step, plugin: use };
  }

  protected roundRobin(spec: GuestSpec, first: RemoteGuest): () => RemoteGuest {
    const remotes = [first];
    let calls = 0;
    return () => {
      const index = calls++ % this.scope.workers;
      remotes[index] ??= this.remote(spec, index);
      return remotes[index];
    };
  }

  protected remote(spec: GuestSpec, index = 0): RemoteGuest {
    const remote = new RemoteGuest(this.scope.thread(index), spec, this.scope.signal);
    this.remotes.push(remote);
    return remote;
  }
}
