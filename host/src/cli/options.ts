// Options and value parsers that several commands share.
import { type Command, InvalidArgumentError, Option } from "commander";

export type Pairs = [key: string, value: string][];

/** Gathers a repeated `--flag key=value`. */
export function pairs(text: string, earlier: Pairs = []): Pairs {
  const equals = text.indexOf("=");
  if (equals < 1) throw new InvalidArgumentError("Write it as name=value.");
  return [...earlier, [text.slice(0, equals), text.slice(equals + 1)]];
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };
}

export function takesConfig(command: Command): Command {
  return command.option("--config <module>", "a JavaScript module with your own sources and sinks; it is trusted");
}

/** Makes a command take a pipeline, its parameters and its grant file. */
export function takesPipeline(command: Command): Command {
  return takesConfig(command)
    .argument("<pipeline>", "the pipeline file")
    .option("-p, --param <name=value>", "set a parameter (repeatable)", pairs)
    .option("--grants <file>", "the grant file (default: grants.yaml beside the pipeline)");
}

/** Adds the options of a command that moves data. */
export function movesData(command: Command): Command {
  return command
    .option("--workers <count>", "threads that run plugins (default: one a core)", wholeNumber(1, 256))
    .option("--audit <file>", "append each use and denial of a capability, as JSON Lines")
    .option("--log-level <[plugin=]level>", "debug, info, warn, error or off (repeatable)", logLevel)
    .addOption(new Option("--log-format <format>", "how to write logs").choices(["text", "json"]).default("text"));
}

function logLevel(text: string, earlier: Pairs = []): Pairs {
  if (!/(^|=)(debug|info|warn|error|off)$/.test(text)) {
    throw new InvalidArgumentError("The levels are debug, info, warn, error and off.");
  }
  return pairs(text.includes("=") ? text : `*=${text}`, earlier);
}

/** An action whose module loads only when its command runs. */
export function lazy<Name extends string, Arguments extends unknown[]>(
  load: () => Promise<Record<NoInfer<Name>, (...args: Arguments) => Promise<void>>>,
  name: Name,
): (...args: Arguments) => Promise<void> {
  return async (...args) => (await load())[name](...args);
}

/** What `listens` adds to a command. */
export interface ListenFlags {
  host?: string;
  port?: number;
  allowHost?: string[];
}

/** Adds the options of a command that starts a server. Without a usual port, it serves only metrics, when asked. */
export function listens(command: Command, port?: number): Command {
  const [flag, help] =
    port === undefined ? ["--metrics-port", "serve Prometheus metrics on this port"] : ["--port", "the port"];
  return command
    .option(`${flag} <number>`, `${help}; 0 takes any that is free`, wholeNumber(0, 65_535), port)
    .option("--host <address>", "the address to bind", "127.0.0.1")
    .option("--allow-host <name>", "also answer to this host name (repeatable)", (name, names: string[] = []) => [
      ...names,
      name,
    ])
    .addHelpText("after", "\nThe server's token is SLUICEWAY_TOKEN, or else a random one that is printed.");
}
