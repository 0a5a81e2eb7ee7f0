import type { StepContext, StepType } from "../step-api/step.ts";
import type { PluginAccess } from "./access.ts";

/** The context of a step that is a plugin or uses one, as `read` uses a parser. */
export interface PluginStepContext extends StepContext {
  /** Loads and configures a plugin, under that plugin's grant. */
  plugins: PluginAccess;
}

export type PluginStepType = StepType<PluginStepContext>;
