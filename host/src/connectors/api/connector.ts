// What sources and sinks have in common. docs/connectors.md is the guide.

export type Awaitable<Value> = Value | PromiseLike<Value>;

interface PropertyBase {
  label?: string;
  help?: string;
  required?: boolean;
  /** Changing it leaves a stored position valid, as a page size does. Secrets always do. */
  keepsPosition?: boolean;
}

/** One key of a step's `with`. Forms are drawn from it, and values are checked against it. */
export type ConnectorProperty = PropertyBase &
  (
    | { kind: "text"; default?: string; long?: boolean }
    | { kind: "boolean"; default?: boolean }
    | { kind: "number"; default?: number; whole?: boolean; min?: number; max?: number }
    | { kind: "choice"; default?: string; choices: readonly string[] }
    | { kind: "list"; default?: readonly string[] }
    | { kind: "map" }
    /** Arrives as an absolute path. A relative one starts at the pipeline's folder. */
    | { kind: "path"; default?: string }
    /** The exact name of one of a sink's input columns. */
    | { kind: "column" }
    /** Given as `{ env: NAME }` or `{ file: PATH }`. Its value is kept out of messages and away from plugins. */
    | { kind: "secret" }
  );

export type ConnectorProperties = Readonly<Record<string, ConnectorProperty>>;

type ValueOf<Declared extends ConnectorProperty> = Declared extends { choices: readonly (infer Choice)[] }
  ? Choice
  : Declared["kind"] extends keyof Values
    ? Values[Declared["kind"]]
    : string;

interface Values {
  boolean: boolean;
  number: number;
  list: string[];
  map: Record<string, string>;
}

/** The checked values. Only a property that is neither required nor has a default may be undefined. */
export type PropertyValues<Declared extends ConnectorProperties> = {
  -readonly [Name in keyof Declared]: Declared[Name] extends { required: true } | { default: unknown }
    ? ValueOf<Declared[Name]>
    : ValueOf<Declared[Name]> | undefined;
};

export interface ConnectorManifest<Declared extends ConnectorProperties> {
  description: string;
  /** Its place in the workbench's palette. By default "Connectors". */
  category?: string;
  properties?: Declared;
}

export interface ConfigureContext<Declared extends ConnectorProperties> {
  properties: PropertyValues<Declared>;
  /** Aborts when the plan is no longer wanted. */
  signal: AbortSignal;
  /** Tells the operator something that fails nothing. */
  warn(message: string): void;
}

export interface OpenContext {
  /** Letters and digits that name this step in this run. A resumed run has the same, and the next run another. */
  id: string;
  /** Aborts when the run fails or is cancelled. Pass it to whatever waits. */
  signal: AbortSignal;
  /** The run takes checkpoints as it goes: it has `--state`, `--follow` or `--catch-up`. */
  checkpoints: boolean;
  /** The operator's `--retries`, for a connector that repeats a part of a call itself. */
  retries: number;
  /** A folder that lasts until the run is complete, through crashes too. Start each file's name with `id`. */
  folder(): string;
}
