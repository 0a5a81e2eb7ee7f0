// The main thread's side of the capabilities. It holds the grants and the secrets, and checks every call.
import type { BatchData, Column } from "../batch/types.ts";
import type { FunctionSignature, Manifest, Setting } from "../contract/documents.ts";
import type { Grant } from "../grants/grant.ts";
import { type Problem, throwProblems } from "../support/errors.ts";
import { Caches } from "./broker/caches.ts";
import { GivenSecrets } from "./broker/given-secrets.ts";
import { signaturesOf } from "./broker/host-functions.ts";
import { Logger } from "./broker/logger.ts";
import type { BrokerOptions, BrokerSetup, LogEntry } from "./broker/options.ts";
import { PathGuard } from "./broker/paths.ts";
import { Principal } from "./broker/principal.ts";
import { Secrets, secretFiles } from "./broker/secrets.ts";
import { Service, type Shared } from "./broker/service.ts";
import { resolveSettings } from "./broker/settings.ts";
import { StepFacts, type StepReport } from "./broker/step-facts.ts";
import type { Access, HostCall } from "./channel.ts";
import type { HttpClient } from "./http/client.ts";
import { LEVELS } from "./levels.ts";
import { Refused, settle } from "./refusal.ts";
import { SpillFile } from "./storage/spill-file.ts";

export type { HttpStandIn } from "./http/messages.ts";
export type { Access, BrokerOptions, LogEntry };

const DEFAULT_DISK = 4 * 2 ** 30;

let lastAccess = 0;

/**
 * One for each planned pipeline. A session's plans each have one under a `parent`. They share its rates, caches and
 * counts, but each owns the plugins that it admitted, so that closing one disturbs no other.
 */
export class CapabilityBroker {
  private readonly shared: Shared;
  /** By the id of their access. A parent also has those of its children, since it takes their threads' calls. */
  private readonly principals = new Map<number, Principal>();
  private client: Promise<HttpClient> | undefined;

  constructor(
    setup: BrokerSetup,
    private readonly parent?: CapabilityBroker,
  ) {
    this.shared = parent?.shared ?? this.share(setup);
  }

  /** The latest progress text. */
  get message(): string | undefined {
    return this.shared.message;
  }

  get hostFunctions(): readonly FunctionSignature[] {
    return this.shared.hostFunctions;
  }

  /** Lets plugins read the run's row counts as if the steps had published them. */
  shareCounts(counts: Shared["counts"]): void {
    this.shared.counts = counts;
  }

  /** The `settings` for `admit`, or the properties for `secret`, with the secrets that the embedder gives. */
  fetchSecrets(
    use: string,
    declared: readonly Setting[],
    settings: Record<string, unknown>,
  ): Promise<Record<string, unknown>> {
    return this.shared.givenSecrets.fill(use, declared, settings);
  }

  /** Lets a plugin of a step use its grant. The problems are with `settings`, each under its `property`. */
  admit(plugin: { step: string; use: string; grant: Grant; manifest: Manifest; settings?: Record<string, unknown> }): {
    access: Access;
    problems: Problem[];
  } {
    const { step, use, grant, manifest, settings: given = {} } = plugin;
    const { setup, logger, steps } = this.shared;
    const { settings, problems } = this.resolve(use, manifest.settings ?? [], given);
    const facts = steps.get(step) ?? new StepFacts();
    steps.set(step, facts);
    const principal = new Principal({ step, grant, settings, facts, logger, folder: setup.folder });
    const level = setup.logLevels?.[use] ?? setup.logLevels?.["*"] ?? "info";
    const id = ++lastAccess;
    this.principals.set(id, principal);
    this.parent?.principals.set(id, principal);
    const access: Access = {
      id,
      logFrom: level === "off" || !setup.onLog ? LEVELS.length : LEVELS.indexOf(level),
      clock: setup.clock === undefined ? undefined : Math.floor(Number(setup.clock)),
      seed: setup.seed === undefined ? undefined : `${setup.seed} ${step}`,
      disk: grant.disk ?? DEFAULT_DISK,
    };
    return { access, problems };
  }

  /** The step's plugins read a hidden column: from now on their URLs' paths and their caches are not stored. */
  markSeesHidden(step: string): void {
    const facts = this.shared.steps.get(step);
    if (facts) facts.seesHidden = true;
  }

  /** Gives a plugin an empty file to spill to, at `path` if checkpoints must keep it. The caller closes it. */
  openSpill({ id, disk }: Access, budget: number, path?: string): SpillFile {
    const plugin = this.principals.get(id) as Principal;
    const file = new SpillFile(budget, { used: plugin.facts.diskMeter(), most: disk }, path);
    this.shared.spills.set(plugin, file);
    return file;
  }

  /** A host step's secret, given as `{ env }` or `{ file }`. It is guarded like a plugin's. */
  secret(step: string, name: string, given: unknown): string | undefined {
    const { settings, problems } = this.resolve(step, [{ name, kind: "secret" }], { [name]: given });
    throwProblems(problems);
    return settings.get(name)?.value;
  }

  /** Answers what the imports pass to `askHost` and `tellHost`. */
  handle(message: unknown): Promise<unknown> {
    const { access, instance, name, args } = message as HostCall;
    return settle(() => {
      const principal = this.principals.get(access);
      if (!principal) throw new Refused("failed", "The step has ended.");
      const service = new Service(this.shared, principal, instance);
      return Reflect.apply(service[name], service, args);
    });
  }

  redact(text: string): string {
    return this.shared.secrets.redact(text);
  }

  /** For rows that are shown or served: the batch with stars in place of each secret that a plugin was allowed to see. */
  redactBatch(batch: BatchData): BatchData {
    const knowing = [...this.principals.values()].filter(({ grant }) => grant.reveal.length > 0);
    if (knowing.length === 0) return batch;
    const starred = (column: Column): Column => ({
      ...column,
      children: column.children?.map(starred),
      values:
        column.offsets && column.values
          ? knowing.reduce((bytes, { revealed }) => revealed.starOut(bytes), column.values)
          : column.values,
    });
    return { ...batch, columns: batch.columns.map((column) => column && starred(column)) };
  }

  report(step: string): StepReport {
    return this.shared.steps.get(step)?.report() ?? {};
  }

  /** What the step's plugins were denied, with the lines that would allow it: the likely cause if the step failed. */
  denials(step: string): Problem[] {
    return this.shared.steps.get(step)?.denials ?? [];
  }

  /** Ends the claims and requests of a step whose instances may not have been able to. */
  release(step: string): void {
    for (const principal of this.principals.values()) if (principal.step === step) this.end(principal);
  }

  async close(): Promise<void> {
    for (const [id, principal] of this.principals) {
      this.end(principal);
      this.shared.spills.delete(principal);
      this.parent?.principals.delete(id);
    }
    if (this.parent) return;
    const client = this.client;
    this.client = undefined;
    await (await client)?.close();
    try {
      this.shared.caches.save();
    } finally {
      this.shared.logger.close();
    }
  }

  private share(setup: BrokerSetup): Shared {
    const secrets = new Secrets();
    const paths = new PathGuard(setup);
    for (const given of Object.values(setup.settings ?? {})) paths.hide(secretFiles(given, setup.folder));
    return {
      setup,
      secrets,
      givenSecrets: new GivenSecrets(setup),
      hostFunctions: signaturesOf(setup.functions ?? {}),
      paths,
      logger: new Logger(setup, secrets),
      steps: new Map(),
      spills: new Map(),
      caches: new Caches(setup),
      http: () => (this.client ??= import("./http/client.ts").then(({ HttpClient }) => new HttpClient(setup))),
    };
  }

  private resolve(
    owner: string,
    declared: Setting[],
    given: Record<string, unknown>,
  ): ReturnType<typeof resolveSettings> {
    const { setup, secrets, paths } = this.shared;
    const resolved = resolveSettings(owner, declared, given, setup);
    for (const { secret, value } of resolved.settings.values()) if (secret && value) secrets.add(value);
    paths.hide(secretFiles(given, setup.folder));
    return resolved;
  }

  private end(principal: Principal): void {
    principal.cancelWaits();
    this.shared.caches.release(principal);
  }
}
