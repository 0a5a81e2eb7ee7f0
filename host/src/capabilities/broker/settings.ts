import type { Setting } from "../../contract/documents.ts";
import { type Problem, SluicewayError, usageError } from "../../support/errors.ts";
import { suggest } from "../../support/nearest.ts";
import { isMapping, isScalar } from "../../support/plain.ts";
import { resolvePath } from "../../support/reach.ts";
import { readTextFile } from "../../support/yaml.ts";
import { GivenSecret } from "./given-secrets.ts";
import type { BrokerSetup } from "./options.ts";

/**
 * Each setting that the manifest declares. One whose source is missing here still `isSet`, so that the plugin
 * makes the same requests for whoever grants them without holding the secret.
 */
export type Settings = ReadonlyMap<string, { secret: boolean; value: string | undefined; isSet: boolean }>;

export function resolveSettings(
  use: string,
  declared: readonly Setting[],
  given: Record<string, unknown>,
  setup: BrokerSetup,
): { settings: Settings; problems: Problem[] } {
  const names = declared.map(({ name }) => name);
  const problems = Object.keys(given)
    .filter((name) => !names.includes(name))
    .map((name): Problem => {
      const message = `Plugin "${use}" has no setting "${name}". ${suggest(name, names)}`;
      return { code: "unknown-setting", category: "usage", message, property: name };
    });
  const settings = new Map(
    declared.map((setting) => {
      const source = Object.hasOwn(given, setting.name) ? given[setting.name] : undefined;
      let value: string | undefined;
      try {
        value = valueOfSetting(use, setting, source, setup);
      } catch (error) {
        if (!(error instanceof SluicewayError)) throw error;
        problems.push(...error.at({ property: setting.name }).problems);
      }
      return [setting.name, { secret: setting.kind === "secret", value, isSet: (source ?? value) !== undefined }];
    }),
  );
  return { settings, problems };
}

function valueOfSetting(use: string, setting: Setting, given: unknown, setup: BrokerSetup): string | undefined {
  const secret = setting.kind === "secret";
  const subject = `The ${secret ? "secret" : "setting"} "${setting.name}" of "${use}"`;
  const sources = secret && setup.confined ? "{ secret: NAME }" : "{ env: NAME } or { file: PATH }";
  if (given === undefined || given === null) {
    // A plugin's own default would let it choose what the host blanks in messages.
    const fallback = secret ? undefined : setting.default;
    if (fallback !== undefined || !setting.required) return fallback;
    throw usageError(
      "setting-required",
      `${subject} is required. Give it under "settings"${secret ? `, as ${sources}` : ""}.`,
    );
  }
  if (given instanceof GivenSecret) {
    if (typeof given.value === "string" && given.value !== "") return given.value;
    throw usageError(
      "setting-empty",
      `${subject} comes from the secret "${given.name}", which is not set or is not text.`,
    );
  }
  if (isScalar(given)) {
    if (!secret) return String(given);
    throw usageError("secret-in-pipeline", `${subject} must not stand in the pipeline. Give it as ${sources}.`);
  }
  const [source, ...others] = isMapping(given) ? Object.entries(given) : [];
  if (others.length > 0 || typeof source?.[1] !== "string" || !["env", "file"].includes(source[0])) {
    throw usageError("bad-setting", `${subject} must be ${secret ? "" : "text, "}${sources}.`);
  }
  const [kind, name] = source;
  if (kind === "env" && setup.confined && !setup.confined.env.includes(name))
    throw usageError(
      "env-not-allowed",
      `${subject} names the environment variable ${name}, which is not allowed here.`,
    );
  const value =
    kind === "env"
      ? environmentValue(setup, name)
      : readTextFile(resolvePath(setup, name), `file of "${setting.name}"`).replace(/(\r?\n)+$/, "");
  if (value || (value === "" && !secret)) return value;
  const place = kind === "env" ? `the environment variable ${name}` : `the file ${name}`;
  throw usageError("setting-empty", `${subject} comes from ${place}, which is ${value === "" ? "empty" : "not set"}.`);
}

export function environmentValue({ env = process.env }: BrokerSetup, name: string): string | undefined {
  return Object.hasOwn(env, name) ? env[name] : undefined;
}
