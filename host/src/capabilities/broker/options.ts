import type { HttpStandIn, Resolver } from "../http/messages.ts";
import type { Level } from "../levels.ts";
import type { HostFunctions } from "./host-functions.ts";

/** Its text is safe to print: control characters are escaped and secrets blanked. */
export interface LogEntry {
  /** ISO 8601. */
  time: string;
  level: Level;
  step: string;
  plugin: string;
  message: string;
  /** Lines to show below the message, such as those to add to the grant file. */
  detail?: string;
}

/** Values by name, or a function that finds one. It is asked once for each plugin and name. */
export type SecretSource =
  | Readonly<Record<string, string | undefined>>
  | ((name: string, asker: { tenant?: string; plugin: string }) => string | undefined | Promise<string | undefined>);

export interface BrokerOptions {
  /** Gets what plugins log, and each denial as a warning. */
  onLog?: (entry: LogEntry) => void;
  /** The lowest level to log, by plugin reference or `*`. By default `info`. */
  logLevels?: Record<string, Level | "off">;
  /** A JSON Lines file to which every use of a grant, and every denial, is added. */
  audit?: string;
  /** A folder that no path in a pipeline or a grant may lead out of. Standard input and output are refused too. */
  confine?: string;
  /** Functions that plugins and expressions may be granted, by name. */
  functions?: HostFunctions;
  /** Stops the plugins' clock at this time. */
  clock?: Date | number;
  /** Makes the plugins' random bytes repeatable. */
  seed?: number;
  /** Answers HTTP requests in place of the network. Grants still apply. */
  http?: HttpStandIn;
  /** Looks up host names in place of the system. */
  resolver?: Resolver;
  /** Stands in for `process.env`: for settings, `env` grants and the proxy. */
  env?: Record<string, string | undefined>;
}

export interface BrokerSetup extends BrokerOptions {
  /** No side effects: only GET and HEAD, and no writes. */
  readOnly: boolean;
  /** Relative paths start here. */
  folder: string;
  /** What no write grant reaches, besides what the host always protects. */
  protectedPaths: string[];
  stateFolder?: string;
  tenant?: string;
  secrets?: SecretSource;
  /** The plugin that `host.open` opened, which gets `secrets` by the names of its settings. */
  opened?: string;
  /** Set for a tenant's call: the variables that settings may name, and the host's own log. */
  confined?: { env: readonly string[]; onFault?: BrokerOptions["onLog"] };
  /** Those of the whole pipeline, so that a secret's file is hidden before its own plugin is admitted. */
  settings?: Record<string, Record<string, unknown>>;
}
