import type { HttpStandIn, Resolver } from "../http/messages.ts";
import type { Level } from "../levels.ts";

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

export interface BrokerOptions {
  /** Gets what plugins log, and each denial as a warning. */
  onLog?: (entry: LogEntry) => void;
  /** The lowest level to log, by plugin reference or `*`. By default `info`. */
  logLevels?: Record<string, Level | "off">;
  /** A JSON Lines file to which every use of a grant, and every denial, is added. */
  audit?: string;
  /** A folder that no path in a pipeline or a grant may lead out of. Standard input and output are refused too. */
  confine?: string;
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
  /** Those of the whole pipeline, so that a secret's file is hidden before its own plugin is admitted. */
  settings?: Record<string, Record<string, unknown>>;
}
