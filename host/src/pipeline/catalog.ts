import type { Manifest } from "../contract/documents.ts";
import { PluginAccess } from "../plugin-adapter/access.ts";
import { bundledNames, installedNames } from "../plugin-adapter/resolve.ts";
import { HOST_STEPS } from "../registry/steps.ts";
import { SluicewayError } from "../support/errors.ts";
import { pluginFacts } from "./explain.ts";
import { type Job, withPlan } from "./job.ts";
import type { PluginFacts } from "./results.ts";

export interface CatalogEntry {
  use: string;
  manifest: Manifest;
  /** A trusted step of the host's own, not a plugin. */
  host: boolean;
}

export function inspectPlugin(job: Job, use: string): Promise<PluginFacts> {
  return withPlugins(job, async (plugins) => {
    try {
      return pluginFacts(await plugins.load(use));
    } catch (error) {
      if (!(error instanceof SluicewayError)) throw error;
      throw new SluicewayError([{ ...error.problems[0], step: undefined, category: "usage" }]);
    }
  });
}

export function listCatalog(job: Job): Promise<CatalogEntry[]> {
  return withPlugins(job, async (plugins, warn) => {
    const entries: CatalogEntry[] = [];
    for (const [use, load] of Object.entries(HOST_STEPS))
      entries.push({ use, manifest: (await load()).manifest, host: true });
    for (const use of [...bundledNames(), ...(await installedNames())]) {
      try {
        entries.push({ use, manifest: (await plugins.load(use)).manifest, host: false });
      } catch (error) {
        if (!(error instanceof SluicewayError)) throw error;
        warn(`Plugin "${use}" cannot be used: ${error.problems[0].message}`);
      }
    }
    return entries;
  });
}

function withPlugins<Result>(
  job: Job,
  work: (plugins: PluginAccess, warn: (message: string) => void) => Promise<Result>,
): Promise<Result> {
  return withPlan(job, { purpose: "validate" }, (_, pipelineContext) => {
    const plugins = pipelineContext.own(new PluginAccess(pipelineContext.pluginScope("validate", false), "inspect"));
    return work(plugins, (message) => pipelineContext.log("warn", message));
  });
}
