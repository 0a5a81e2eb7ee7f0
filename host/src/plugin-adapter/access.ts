import { readFileSync } from "node:fs";
import { join } from "node:path";
import { encodeDocument } from "../batch/codec.ts";
import type { CapabilityBroker } from "../capabilities/broker.ts";
import { spillBudget } from "../capabilities/storage/spill-file.ts";
import type {
  Kind,
  Manifest,
  Mode,
  Properties,
  Requests,
  Role,
  Setup,
  Shape,
  WriterOptions,
} from "../contract/documents.ts";
import { readChanges, readManifest, readShape } from "../contract/read.ts";
import {
  deniedColumnProblem,
  deniesColumn,
  type Grant,
  type Grants,
  grantFor,
  hasSideEffects,
  missingGrants,
} from "../grants/index.ts";
import { FILES } from "../sandbox/component.ts";
import { DEFAULT_LIMITS } from "../sandbox/instance.ts";
import type { Thread } from "../sandbox/thread.ts";
import type { ColumnRef, InputField } from "../step-api/columns.ts";
import type { Configured, StepIssue, Usage } from "../step-api/configured.ts";
import type { OperatorPart } from "../step-api/operator.ts";
import { inputPorts } from "../step-api/outputs.ts";
import { type Problem, usageError } from "../support/errors.ts";
import type { Reach } from "../support/reach.ts";
import { bindNeeds, shownField } from "./binding.ts";
import type { GuestSpec } from "./guest.ts";
import { blame, type PluginSpec } from "./operator.ts";
import { RemoteGuest } from "./remote.ts";
import { bundledNames, installedNames, type Resolved, resolvePlugin } from "./resolve.ts";
import { strayRules } from "./stray-rules.ts";

/** Looked at first, so that the usual run describes no plugin that it does not use. */
const USUAL_FORMATS = ["csv", "json"];

let lastHandover = 0;

export interface LoadedPlugin extends Resolved {
  use: string;
  manifest: Manifest;
}

/** What the plugins of one pipeline share. */
export interface PluginScope extends Reach {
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
  workers: number;
  thread(seat: number): Thread;
}

export interface PluginRequest {
  use: string;
  kind: Kind;
  properties: Properties;
  namedColumns?: ColumnRef[];
  inputs?: Record<string, readonly InputField[]>;
  writer?: WriterOptions;
  file?: string;
}

export interface ConfiguredPlugin {
  loaded: LoadedPlugin;
  kind: Kind;
  role: Role;
  shape: Shape;
  grant: Grant;
  requests: Requests;
  issues: StepIssue[];
  /** What follows for the step from the shape alone. */
  facts: Configured;
  /** The columns on offer to it, and those that enter its memory. */
  offered: InputField[];
  sees: InputField[];
  hasSideEffects: boolean;
  waits: boolean;
  remote: RemoteGuest;
  /** An instance on each worker in turn, for many calls that keep nothing. */
  nextRemote(): RemoteGuest;
  guest: GuestSpec;
  spec(usage: Usage, mode: Mode): PluginSpec;
  spill: OperatorPart["spill"];
  /** Asks the plugin's handler which other properties change with this one. */
  change(property: string, cause?: string): Promise<Properties>;
}

/** Loads and configures the plugins of one step, each under its own grant, and keeps what the planner must know. */
export class PluginAccess {
  readonly configured: ConfiguredPlugin[] = [];
  /** Missing grants and bad settings. */
  readonly problems: Problem[] = [];
  private readonly remotes: RemoteGuest[] = [];

  constructor(
    private readonly scope: PluginScope,
    private readonly step: string,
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
    return (await first(USUAL_FORMATS)) ?? first([...bundledNames(), ...(await installedNames())]);
  }

  async configure(request: PluginRequest): Promise<ConfiguredPlugin> {
    const { use, kind, properties, inputs = {}, writer, file } = request;
    const { folder, broker, preview, form } = this.scope;
    const loaded = await this.load(use);
    const role = loaded.manifest.kinds[kind];
    if (!role)
      throw usageError(
        "wrong-kind",
        `plugin "${use}" is no ${kind}; it offers: ${Object.keys(loaded.manifest.kinds).join(", ")}.`,
      );
    const grant = this.grantOf(loaded);
    if (!grant.listed) this.problems.push(...(await strayRules(this.scope.grants, loaded, folder)));
    const callees = await this.configureCallees(role, properties);
    const functions = callees.map(({ guest, role }) => ({ guest, signatures: role.functions ?? [] }));
    // An exporter that silently lacked a column would write a wrong file, so it sees all or is refused.
    const shown = (field: InputField): boolean => kind === "exporter" || !deniesColumn(grant, columnFacts(field));
    const visible = Object.entries(inputs).map(([port, fields]) => [
      port,
      fields.filter(shown).map((field) => shownField(kind, field)),
    ]);
    const setup: Setup = { kind, step: this.step, properties, inputs: Object.fromEntries(visible), preview, form };
    if (writer) setup.writer = writer;
    if (file !== undefined) setup.file = file;
    if (functions.length > 0) setup.functions = functions.flatMap(({ signatures }) => signatures);

    const settings = this.scope.settings[use] ?? {};
    const { access, problems } = broker.admit({ step: this.step, use, grant, manifest: loaded.manifest, settings });
    this.problems.push(...problems);
    const guest: GuestSpec = { ...this.guestSpec(use, loaded), access, setup: encodeDocument(setup), functions };
    // A clock or a file could tell it something else if it were configured later. Planning goes on using the other kinds.
    const isBlind = loaded.component.imports.every((name) => name === "log" || name === "spill");
    if (isBlind && (kind === "transform" || kind === "exporter")) guest.handover = ++lastHandover;
    const remote = this.remote(guest);
    const named = (request.namedColumns ?? [])
      .map(({ input, index }) => inputs[input][index])
      .filter((field) => !shown(field));
    const configuring = (): Promise<Shape> =>
      this.ask(use, remote.ask("configure", guest.setup), readShape).catch((error) => {
        // Configuring may itself need what the manifest requests; then the missing grant is the problem to report.
        if (missingGrants(grant, loaded.manifest.requests ?? {}, folder).length > 0) return { complete: false };
        throw error;
      });
    const shape: Shape = named.length > 0 ? { complete: false } : await configuring();

    const issues: StepIssue[] = [...(shape.issues ?? [])];
    const feeds = bindNeeds(kind, shape, inputPorts(kind, role), inputs, issues);
    const needs = Object.fromEntries(
      feeds.map(({ name, needs }) => [name, [...new Set(needs.map(({ path }) => path[0]))]]),
    );
    const requests = joinRequests(loaded.manifest.requests, shape.requests);
    this.problems.push(...missingGrants(grant, requests, folder));
    const plugin: ConfiguredPlugin = {
      loaded,
      kind,
      role,
      shape,
      grant,
      requests,
      issues,
      facts: {
        issues,
        needs,
        gather: shape.gather,
        form: shape.form,
        complete: shape.complete,
        once: grant.http.length > 0 || hasSideEffects(grant),
      },
      offered: [],
      sees: [],
      hasSideEffects: [grant, ...callees.map((callee) => callee.grant)].some(hasSideEffects),
      waits: grant.http.length > 0 || loaded.component.imports.includes("cache") || callees.some(({ waits }) => waits),
      remote,
      nextRemote: this.rota(guest, remote),
      guest,
      spec: ({ sensitive }, mode) => ({
        guest,
        inputs: feeds,
        sensitive,
        keepsState: mode !== "stateless" || Object.keys(shape.gather ?? {}).length > 0,
      }),
      spill: loaded.component.imports.includes("spill")
        ? (instances, path) => broker.openSpill(access, spillBudget(guest.limits.memory, instances), path)
        : undefined,
      change: (property, cause) => this.ask(use, remote.ask("change", guest.setup, property, cause), readChanges),
    };
    const needed = Object.entries(needs).flatMap(([port, indexes]) => indexes.map((index) => inputs[port][index]));
    for (const viewer of [plugin, ...callees]) this.show(viewer, [...named, ...needed], Object.values(inputs).flat());
    this.configured.push(plugin);
    return plugin;
  }

  /** Records that these columns enter a plugin's memory. One that its grant denies is a missing grant. */
  show(plugin: ConfiguredPlugin, fields: readonly InputField[], offered = fields): void {
    plugin.offered = [...plugin.offered, ...offered];
    for (const field of new Set(fields)) {
      if (deniesColumn(plugin.grant, columnFacts(field)))
        this.problems.push(deniedColumnProblem(plugin.grant, columnFacts(field)));
      else plugin.sees.push(field);
    }
  }

  /** Closes the instances that planning used. */
  async close(): Promise<void> {
    await Promise.allSettled(this.remotes.splice(0).map((remote) => remote.close()));
  }

  private async configureCallees(role: Role, properties: Properties): Promise<ConfiguredPlugin[]> {
    const lists = (role.properties ?? []).filter(({ kind }) => kind === "functions");
    const callees: ConfiguredPlugin[] = [];
    for (const use of lists.flatMap(({ name }) => (properties[name] ?? []) as string[])) {
      callees.push(await this.configure({ use, kind: "function", properties: {} }));
    }
    return callees;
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

  private ask<Document>(
    use: string,
    reply: Promise<Uint8Array>,
    read: (bytes: Uint8Array) => Document,
  ): Promise<Document> {
    return reply.then(read).catch((error) => Promise.reject(blame(error, use)));
  }

  grantOf({ use, component, bundled }: Resolved & { use: string }): Grant {
    return grantFor(this.scope.grants, { use, digest: component.digest, bundled });
  }

  private guestSpec(use: string, resolved: Resolved): GuestSpec {
    const { memory = DEFAULT_LIMITS.memory, callTime = DEFAULT_LIMITS.callTime } = this.grantOf({
      ...resolved,
      use,
    }).limits;
    return { component: resolved.component, limits: { memory, callTime }, step: this.step, plugin: use };
  }

  private rota(spec: GuestSpec, first: RemoteGuest): () => RemoteGuest {
    const remotes = [first];
    let turns = 0;
    return () => {
      const seat = turns++ % this.scope.workers;
      remotes[seat] ??= this.remote(spec, seat);
      return remotes[seat];
    };
  }

  private remote(spec: GuestSpec, seat = 0): RemoteGuest {
    const remote = new RemoteGuest(this.scope.thread(seat), spec, this.scope.signal);
    this.remotes.push(remote);
    return remote;
  }
}

export function columnFacts({ name, aliases, tags = [] }: InputField): {
  name: string;
  aliases: string[];
  tags: string[];
} {
  return { name, aliases, tags };
}

function joinRequests(...all: (Requests | undefined)[]): Requests {
  const joined: Record<string, unknown[]> = {};
  for (const [kind, list] of all.flatMap((requests) => Object.entries(requests ?? {}))) {
    joined[kind] = [...(joined[kind] ?? []), ...(list ?? [])];
  }
  return joined;
}
