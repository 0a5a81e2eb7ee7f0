import { encodeDocument } from "../batch/codec.ts";
import { spillBudget } from "../capabilities/storage/spill-file.ts";
import type { FunctionSignature, Kind, Properties, Requests, Role, Shape } from "../contract/documents.ts";
import { readChanges, readShape } from "../contract/read.ts";
import { deniedColumnProblem, deniesColumn, hasSideEffects, missingGrants } from "../grants/index.ts";
import type { InputField } from "../step-api/columns.ts";
import type { StepIssue } from "../step-api/configured.ts";
import { inputPorts } from "../step-api/outputs.ts";
import { type Problem, usageError } from "../support/errors.ts";
import { bindNeeds } from "./binding.ts";
import type { ConfiguredPlugin, PluginRequest } from "./configured.ts";
import type { GuestSpec } from "./guest.ts";
import { type LoadedPlugin, PluginLoader } from "./loader.ts";
import { columnFacts, isOffered, setupOf } from "./setup.ts";
import { strayRules } from "./stray-rules.ts";

let lastHandover = 0;

/** A plugin with its grant checked and an instance to ask. */
type Instantiated = Pick<ConfiguredPlugin, "loaded" | "kind" | "role" | "grant" | "guest" | "remote"> & {
  access: NonNullable<GuestSpec["access"]>;
};

/** Configures the plugins of one step, each under its own grant, and keeps what the planner must know. */
export class PluginAccess extends PluginLoader {
  readonly configured: ConfiguredPlugin[] = [];
  /** Missing grants and bad settings. */
  readonly problems: Problem[] = [];

  async configure(request: PluginRequest): Promise<ConfiguredPlugin> {
    const { use, kind, properties, inputs = {}, namedColumns = [] } = request;
    const loaded = await this.load(use);
    const role = roleOf(loaded, kind);
    const callees = await this.configureCallees(role, properties);
    const instance = await this.instantiate(request, loaded, role, callees);
    const denied = namedColumns
      .map(({ input, index }) => inputs[input][index])
      .filter((field) => !isOffered(kind, instance.grant, field));
    const shape = denied.length > 0 ? { complete: false } : await this.askShape(instance);
    const plugin = this.bind(instance, shape, inputs, callees);
    this.problems.push(...this.lacking(loaded, plugin.requests));
    const needed = Object.entries(plugin.facts.needs ?? {}).flatMap(([port, indexes]) =>
      indexes.map((index) => inputs[port][index]),
    );
    for (const viewer of [plugin, ...callees]) this.show(viewer, [...denied, ...needed], Object.values(inputs).flat());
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

  /** The host's functions, less those that a plugin's function of the same name hides. */
  hostFunctions(ofPlugins: readonly FunctionSignature[]): FunctionSignature[] {
    return this.scope.broker.hostFunctions.filter(({ name }) => !ofPlugins.some((other) => other.name === name));
  }

  /** Adds requests that the host has worked out for a plugin, as from its expressions. */
  request(plugin: ConfiguredPlugin, requests: Requests): void {
    plugin.requests = joinRequests(plugin.requests, requests);
    this.problems.push(...missingGrants(plugin.grant, requests, this.scope.folder));
  }

  /** What it asks for and is not granted or not offered. */
  lacking(loaded: LoadedPlugin, requests = loaded.manifest.requests ?? {}): Problem[] {
    return [
      ...missingGrants(this.grantOf(loaded), requests, this.scope.folder),
      ...this.unoffered(loaded.use, requests),
    ];
  }

  private unoffered(use: string, { functions = [] }: Requests): Problem[] {
    const offered = this.scope.broker.hostFunctions.map(({ name }) => name);
    return functions
      .filter(({ name, optional }) => !optional && !offered.includes(name))
      .map(({ name }) => ({
        code: "unknown-host-function",
        category: "usage",
        message: `Plugin "${use}" needs the host function "${name}", which this host does not offer. Run it in an application that does.`,
      }));
  }

  private async configureCallees(role: Role, properties: Properties): Promise<ConfiguredPlugin[]> {
    const lists = (role.properties ?? []).filter(({ kind }) => kind === "functions");
    const callees: ConfiguredPlugin[] = [];
    for (const use of lists.flatMap(({ name }) => (properties[name] ?? []) as string[])) {
      callees.push(await this.configure({ use, kind: "function", properties: {} }));
    }
    return callees;
  }

  private async instantiate(
    request: PluginRequest,
    loaded: LoadedPlugin,
    role: Role,
    callees: ConfiguredPlugin[],
  ): Promise<Instantiated> {
    const { use, kind } = request;
    const { step } = this;
    const { folder, broker, preview, form, grants, settings } = this.scope;
    const grant = this.grantOf(loaded);
    if (!grant.listed) this.problems.push(...(await strayRules(grants, loaded, folder, this.scope.given)));
    const { access, problems } = broker.admit({
      step,
      use,
      grant,
      manifest: loaded.manifest,
      settings: await broker.fetchSecrets(use, loaded.manifest.settings ?? [], settings[use] ?? {}),
    });
    this.problems.push(...problems);
    const functions = callees.map((callee) => ({ guest: callee.guest, signatures: callee.role.functions ?? [] }));
    const own = functions.flatMap((callee) => callee.signatures);
    const hosts = loaded.component.imports.includes("calls") ? this.hostFunctions(own) : [];
    access.hostFunctions = hosts.map(({ name }) => name);
    // The bundled evaluator must know them all, to be configured before its expressions' requests are granted.
    const shown = hosts.filter(({ name }) => loaded.bundled || grant.functions.includes(name));
    const signatures = functions.length + shown.length > 0 ? [...own, ...shown] : undefined;
    const setup = encodeDocument(setupOf(request, grant, signatures, { step, preview, form }));
    const guest: GuestSpec = { ...this.guestSpec(use, loaded), access, setup, functions };
    // A clock or a file could tell it something else if it were configured later. Planning goes on using the other kinds.
    const isBlind = loaded.component.imports.every((name) => name === "log" || name === "spill");
    if (isBlind && (kind === "transform" || kind === "exporter")) guest.handover = ++lastHandover;
    return { loaded, kind, role, grant, access, guest, remote: this.remote(guest) };
  }

  private askShape({ loaded, guest, remote }: Instantiated): Promise<Shape> {
    return this.ask(loaded.use, remote.ask("configure", guest.setup), readShape).catch((error) => {
      // Configuring may itself need what the manifest requests; then the missing grant is the problem to report.
      if (this.lacking(loaded).length > 0) return { complete: false };
      throw error;
    });
  }

  /** Ties the plugin's shape to its input's columns, and works out what follows for its step. */
  private bind(
    { access, ...instance }: Instantiated,
    shape: Shape,
    inputs: Record<string, readonly InputField[]>,
    callees: ConfiguredPlugin[],
  ): ConfiguredPlugin {
    const { loaded, kind, role, grant, guest, remote } = instance;
    const { imports } = loaded.component;
    const issues: StepIssue[] = [...(shape.issues ?? [])];
    const feeds = bindNeeds(kind, shape, inputPorts(kind, role), inputs, issues);
    const needs = Object.fromEntries(
      feeds.map((feed) => [feed.name, [...new Set(feed.needs.map(({ path }) => path[0]))]]),
    );
    const { gather, form, complete } = shape;
    const asksOutside = grant.http.length > 0 || (grant.functions.length > 0 && imports.includes("calls"));
    return {
      ...instance,
      shape,
      requests: joinRequests(loaded.manifest.requests, shape.requests),
      issues,
      facts: { issues, needs, gather, form, complete, once: asksOutside || hasSideEffects(grant) },
      offered: [],
      sees: [],
      hasSideEffects: [grant, ...callees.map((callee) => callee.grant)].some(hasSideEffects),
      waits: asksOutside || imports.includes("cache") || callees.some(({ waits }) => waits),
      nextRemote: this.roundRobin(guest, remote),
      spec: ({ sensitive }, mode) => ({
        guest,
        inputs: feeds,
        sensitive,
        keepsState: mode !== "stateless" || Object.keys(gather ?? {}).length > 0,
      }),
      spill: imports.includes("spill")
        ? (instances, path) => this.scope.broker.openSpill(access, spillBudget(guest.limits.memory, instances), path)
        : undefined,
      change: (property, cause) =>
        this.ask(loaded.use, remote.ask("change", guest.setup, property, cause), readChanges),
    };
  }
}

function roleOf({ use, manifest: { kinds } }: LoadedPlugin, kind: Kind): Role {
  const role = kinds[kind];
  if (role) return role;
  throw usageError("wrong-kind", `plugin "${use}" is no ${kind}; it offers: ${Object.keys(kinds).join(", ")}.`);
}

function joinRequests(...all: (Requests | undefined)[]): Requests {
  const joined: Record<string, unknown[]> = {};
  for (const [kind, list] of all.flatMap((requests) => Object.entries(requests ?? {}))) {
    joined[kind] = [...(joined[kind] ?? []), ...(list ?? [])];
  }
  return joined;
}
