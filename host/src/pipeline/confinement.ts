// What a tenant's pipeline may name. Whatever the embedder has not listed is out of its reach.
import { basename, parse, resolve } from "node:path";
import type { SecretSource } from "../capabilities/broker/options.ts";
import { PLUGIN_BYTES, type Plugin } from "../plugin-adapter/plugin.ts";
import { bundledNames } from "../plugin-adapter/resolve.ts";
import { HOST_STEPS } from "../registry/steps.ts";
import { type Problem, usageError } from "../support/errors.ts";
import { suggest } from "../support/nearest.ts";
import { NO_FOLDER, resolvePath } from "../support/reach.ts";
import type { Definition } from "./definition.ts";
import { type LoadOptions, loadPipeline, type PipelineSource } from "./load/index.ts";

/** The other host steps take addresses and credentials from their properties, or run code outside a plugin's limits. */
const CONFINABLE = ["read", "write", "cast", "union", "fail"];

export interface Allowance {
  /** The `use` of each step and plugin that it may name, besides those under `plugins`. */
  steps?: readonly string[];
  /** Its paths start here and stay in here. Without it, it has no files. */
  folder?: string;
  /** The environment variables that its settings may name. */
  env?: readonly string[];
}

export interface TenantOptions {
  /** Whose fuel the call uses. It also confines the call to what `allow` lists. */
  tenant?: string;
  /** Confines the call, with or without a `tenant`. */
  allow?: Allowance;
  /** Plugins from `host.load`, by the `use` that steps name them with. */
  plugins?: Readonly<Record<string, Plugin>>;
  /** For settings that are given as `{ secret: NAME }`. */
  secrets?: SecretSource;
}

export interface Confinement {
  uses: readonly string[];
  /** Where its paths start, and what they stay in. */
  folder: string;
  confine: string;
  env: readonly string[];
}

type Options = TenantOptions & LoadOptions & { steps?: object };

/** Undefined for a call that is trusted. `confine` is the host's own folder, if it has one. */
export function confinementOf(options: Options, confine: string | undefined): Confinement | undefined {
  const { tenant, allow, plugins = {}, cwd = process.cwd() } = options;
  for (const [use, plugin] of Object.entries(plugins)) checkPlugin(use, plugin, options.steps ?? {});
  if (tenant === undefined && allow === undefined) return undefined;
  const { steps = [], folder, env = [] } = allow ?? {};
  const unsafe = steps.find((use) => Object.hasOwn(HOST_STEPS, use) && !CONFINABLE.includes(use));
  if (unsafe) {
    const message = `the step "${unsafe}" cannot be confined, so no tenant can have it. Of the host's steps, allow only: ${CONFINABLE.join(", ")}.`;
    throw usageError("step-not-allowed", message);
  }
  const uses = [...steps, ...Object.keys(plugins)];
  // From the root, a path in a message tells nothing of where the server runs.
  if (folder === undefined) return { uses, env, folder: parse(resolve(cwd)).root, confine: NO_FOLDER };
  const own = resolvePath({ folder: cwd, confine }, folder);
  return { uses, env, folder: own, confine: own };
}

/** Like `loadPipeline`. With a step that is not listed it has no steps at all, since even planning one reads files. */
export function loadConfined(source: PipelineSource, { params }: LoadOptions, confinement: Confinement): Definition {
  const { folder, uses } = confinement;
  // A tenant's JSON can be a path, or can name the file that it claims to be.
  if (typeof source === "string") resolvePath(confinement, source);
  const loaded = loadPipeline(source, { params, cwd: folder });
  const definition =
    typeof source === "string" ? loaded : { ...loaded, folder, file: loaded.file && basename(loaded.file) };
  const refused = definition.steps
    .filter(({ use }) => !uses.includes(use))
    .map(
      ({ id, use }): Problem => ({
        code: "step-not-allowed",
        category: "usage",
        message: `"${use}" is not among the steps that are allowed here. ${suggest(use, uses)}`,
        ...definition.locate("steps", id, "use"),
      }),
    );
  return refused.length > 0 ? { ...definition, steps: [], problems: [...definition.problems, ...refused] } : definition;
}

function checkPlugin(use: string, plugin: Plugin, ownSteps: object): void {
  if (!PLUGIN_BYTES.has(plugin)) throw usageError("bad-option", `the plugin "${use}" must come from \`host.load\`.`);
  if (Object.hasOwn(HOST_STEPS, use) || Object.hasOwn(ownSteps, use) || bundledNames().includes(use))
    throw usageError("name-taken", `"${use}" is the name of one of the host's steps. Give the plugin another.`);
}
