import { encodeDocument } from "../../batch/codec.ts";
import type { FunctionSignature } from "../../contract/documents.ts";
import type { HttpClient } from "../http/client.ts";
import type { HttpRequest, HttpResponse } from "../http/messages.ts";
import type { Found, Items } from "../items.ts";
import type { Level } from "../levels.ts";
import { Refused, type Result } from "../refusal.ts";
import type { SpillFile } from "../storage/spill-file.ts";
import type { CacheName, Caches, CacheUser } from "./caches.ts";
import type { GivenSecrets } from "./given-secrets.ts";
import type { Logger } from "./logger.ts";
import type { BrokerSetup } from "./options.ts";
import type { PathGuard, Purpose } from "./paths.ts";
import type { Principal } from "./principal.ts";
import type { Secrets } from "./secrets.ts";
import { environmentValue } from "./settings.ts";
import type { StepFacts } from "./step-facts.ts";

/** What the plugins of one pipeline have in common. */
export interface Shared {
  setup: BrokerSetup;
  secrets: Secrets;
  givenSecrets: GivenSecrets;
  hostFunctions: FunctionSignature[];
  logger: Logger;
  steps: Map<string, StepFacts>;
  /** By plugin and not by step: the functions that a step calls must not read what it spilled. */
  spills: Map<Principal, SpillFile>;
  caches: Caches;
  paths: PathGuard;
  http(): Promise<HttpClient>;
  message?: string;
  counts?: (step: string, name: string) => number | undefined;
}

/** Every call that an instance's imports can make of the broker. */
export class Service {
  private readonly shared: Shared;
  private readonly plugin: Principal;
  private readonly user: CacheUser;

  constructor(shared: Shared, plugin: Principal, instance: string) {
    this.shared = shared;
    this.plugin = plugin;
    this.user = { plugin, instance };
  }

  log(level: Level, message: string): void {
    this.plugin.log(level, message);
  }

  progress(message: string): void {
    this.shared.message = this.shared.logger.clean(message);
  }

  counter(name: string): BigInt64Array | undefined {
    return this.plugin.facts.counter(this.shared.logger.clean(name));
  }

  publish(name: string, value: Uint8Array): void {
    if (this.plugin.revealed.foundIn(Buffer.concat([Buffer.from(name), value]))) {
      throw this.plugin.deny({ capability: "log", action: "publish", target: name }, "publish a secret");
    }
    this.plugin.facts.publish(name, value);
  }

  published(step: string, name: string): Uint8Array | undefined {
    if (this.plugin.grant.columns && step !== this.plugin.step) {
      const tried = `read a value of step "${step}", which its column rules forbid: the value could be made from any column`;
      throw this.plugin.deny({ capability: "log", action: "published", target: `${step}.${name}` }, tried);
    }
    const count = this.shared.counts?.(step, name);
    return count === undefined ? this.shared.steps.get(step)?.published.get(name)?.bytes : encodeDocument(count);
  }

  hasSetting(name: string): boolean {
    return this.plugin.settings.get(name)?.isSet === true;
  }

  setting(name: string): string | undefined {
    const { plugin } = this;
    const setting = plugin.settings.get(name);
    if (!setting) throw new Refused("invalid", `The manifest declares no setting "${name}".`);
    if (!setting.secret) return setting.value;
    const use = { capability: "settings", action: "reveal", target: name } as const;
    if (!plugin.grant.reveal.includes(name)) {
      throw plugin.deny(use, `see the secret "${name}"`, plugin.remedy({ reveal: [{ name }] }));
    }
    plugin.allow(use);
    return setting.value;
  }

  environment(name: string): string | undefined {
    const { plugin } = this;
    const use = { capability: "settings", action: "environment", target: name } as const;
    if (!plugin.grant.env.includes(name)) {
      throw plugin.deny(use, `read the environment variable ${name}`, plugin.remedy({ env: [{ name }] }));
    }
    const value = environmentValue(this.shared.setup, name);
    if (value !== undefined && this.shared.secrets.has(value) && !plugin.revealed.has(value)) {
      throw plugin.deny(use, `read the environment variable ${name}, which holds a secret and so needs "reveal"`);
    }
    plugin.allow(use);
    return value;
  }

  async send(requests: HttpRequest[]): Promise<Result<HttpResponse>[]> {
    const { signal } = this.plugin;
    return (await this.shared.http()).send(this.plugin, requests, signal);
  }

  async callHostFunction(name: string, batch: Uint8Array): Promise<Uint8Array> {
    const { plugin, shared } = this;
    const use = { capability: "functions", action: "call", target: name } as const;
    const signature = shared.hostFunctions.find((each) => each.name === name);
    if (!signature || !plugin.grant.functions.includes(name)) {
      throw plugin.deny(use, `call the host function ${name}`, plugin.remedy({ functions: [{ name }] }));
    }
    plugin.allow(use);
    return (await import("./host-function-call.ts")).callHostFunction(shared.setup, plugin, signature, batch);
  }

  resolvePath(path: string, purpose: Purpose): string {
    return this.shared.paths.resolve(this.plugin, path, purpose);
  }

  diskMeter(): BigInt64Array {
    return this.plugin.facts.diskMeter();
  }

  spillBudget(): number {
    return this.spill().budget;
  }

  spillAppend(bytes: Uint8Array): Promise<number> {
    return this.spill().append(bytes);
  }

  spillRead(position: number, length: number): Promise<Uint8Array> {
    return this.spill().read(position, length);
  }

  cacheGet(cache: CacheName, keys: Items): Promise<Found> {
    return this.shared.caches.get(this.user, cache, keys);
  }

  cacheClaim(cache: CacheName, keys: Items): { found: Found; yours: Uint8Array } {
    return this.shared.caches.claim(this.user, cache, keys);
  }

  cachePut(cache: CacheName, keys: Items, values: Items, lifetime: number): void {
    this.shared.caches.put(this.user, cache, keys, values, lifetime);
  }

  cacheDelete(cache: CacheName, keys: Items): void {
    this.shared.caches.delete(this.user, cache, keys);
  }

  cacheDestroy(cache: CacheName): void {
    this.shared.caches.destroy(this.user, cache);
  }

  release(): void {
    this.shared.caches.release(this.plugin, this.user.instance);
  }

  private spill(): SpillFile {
    const file = this.shared.spills.get(this.plugin);
    if (!file) throw new Refused("denied", "Only a source, transform or sink that is open may spill.");
    return file;
  }
}
