// WASI 0.2 for components whose toolchain imports it. It has no files, network, arguments or environment:
// output goes to the plugin's log, and time and randomness come from the plugin's own capabilities.
import { sleep } from "./deadline.ts";

/** The plugin's capabilities, through which alone this reaches anything. */
export interface WasiHost {
  log(level: "info" | "warn", line: string): void;
  /** Both in milliseconds. */
  now(): bigint;
  elapsed(): bigint;
  random(count: number): Uint8Array;
  /** What a runtime prints just before it traps is its reason. */
  lastWords(text: string): void;
}

/** The guest asked for something that ends it. The message reads after the plugin's name. */
export class WasiRefusal extends Error {}

const MOST_HANDLES = 10_000;
const LONGEST_LINE = 4096;
const NANOSECONDS = 1_000_000n;

const RESOURCES = `error pollable input-stream output-stream terminal-input terminal-output descriptor
  directory-entry-stream network tcp-socket udp-socket incoming-datagram-stream outgoing-datagram-stream
  resolve-address-stream fields headers trailers io-error incoming-request outgoing-request request-options
  response-outparam incoming-response outgoing-response incoming-body outgoing-body future-trailers
  future-incoming-response`.split(/\s+/);
const FUNCTIONS = `poll now resolution subscribe-instant subscribe-duration get-environment get-arguments initial-cwd
  exit exit-with-code get-stdin get-stdout get-stderr get-terminal-stdin get-terminal-stdout get-terminal-stderr
  get-directories filesystem-error-code get-random-bytes get-random-u64 get-insecure-random-bytes
  get-insecure-random-u64 insecure-seed instance-network network-error-code create-tcp-socket create-udp-socket
  resolve-addresses handle http-error-code`.split(/\s+/);

/**
 * Whether a WASI interface may have a member of this name. The bindings look names up on the objects
 * below, so one that JavaScript gives every object or class, such as `constructor`, must never pass.
 */
export function isWasiName(name: string): boolean {
  const [, resource, method] = /^\[(?:constructor|method|static)\]([a-z-]+)(?:\.([a-z0-9-]+))?$/.exec(name) ?? [];
  if (resource === undefined) return RESOURCES.includes(name) || FUNCTIONS.includes(name);
  const property = (method ?? "").replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
  return RESOURCES.includes(resource) && !(property in Function.prototype) && property !== "prototype";
}

/** The members of each WASI interface, for one instance. Those left out end the guest when it uses them. */
export function createWasi(host: WasiHost): (interfaceName: string, member: string) => unknown {
  const resources = createResources();
  const { Pollable, InputStream, OutputStream, Network } = resources;
  const [stdout, stderr] = [lineWriter(host, "info"), lineWriter(host, "warn")];
  const randomU64 = (): bigint => Buffer.from(host.random(8)).readBigUInt64LE();
  const randomBytes = (count: bigint): Uint8Array => host.random(Number(count));
  const after = (nanoseconds: bigint): object => new Pollable(performance.now() + Number(nanoseconds) / 1e6);
  const none = (): undefined => undefined;
  const denied = (): object => ({ tag: "err", val: "access-denied" });
  const exit = (): never => {
    throw new WasiRefusal("called exit");
  };
  const members: Record<string, unknown> = {
    ...resources,
    poll: (pollables: InstanceType<typeof Pollable>[]): Uint32Array => {
      pollables.reduce((a, b) => (b.readyAt < a.readyAt ? b : a)).block();
      return Uint32Array.from(pollables.flatMap((pollable, index) => (pollable.ready() ? [index] : [])));
    },
    "wasi:clocks/wall-clock now": () => dateTime(host.now()),
    "wasi:clocks/wall-clock resolution": () => dateTime(1n),
    now: () => host.elapsed() * NANOSECONDS,
    resolution: () => NANOSECONDS,
    subscribeDuration: after,
    subscribeInstant: (instant: bigint) => after(instant - host.elapsed() * NANOSECONDS),
    getEnvironment: () => [],
    getArguments: () => [],
    getDirectories: () => [],
    initialCwd: none,
    exit,
    exitWithCode: exit,
    getStdin: () => new InputStream(),
    getStdout: () => new OutputStream(stdout),
    getStderr: () => new OutputStream(stderr),
    getTerminalStdin: none,
    getTerminalStdout: none,
    getTerminalStderr: none,
    filesystemErrorCode: none,
    getRandomBytes: randomBytes,
    getInsecureRandomBytes: randomBytes,
    getRandomU64: randomU64,
    getInsecureRandomU64: randomU64,
    insecureSeed: () => [randomU64(), randomU64()],
    instanceNetwork: () => new Network(),
    createTcpSocket: denied,
    createUdpSocket: denied,
    resolveAddresses: denied,
  };
  return (interfaceName, member) =>
    members[`${interfaceName} ${member}`] ??
    members[member] ??
    function unavailable(): never {
      throw new WasiRefusal(`used ${interfaceName}, which reaches nothing here; use Sluiceway's own capabilities`);
    };
}

function createResources() {
  let handles = 0;

  class Resource {
    constructor() {
      if (++handles > MOST_HANDLES) throw new WasiRefusal(`holds more than ${MOST_HANDLES} WASI handles`);
    }

    [Symbol.dispose](): void {
      handles--;
    }
  }

  class Pollable extends Resource {
    readonly readyAt: number;

    constructor(readyAt = 0) {
      super();
      this.readyAt = readyAt;
    }

    ready(): boolean {
      return performance.now() >= this.readyAt;
    }

    block(): void {
      while (!this.ready()) sleep(this.readyAt - performance.now());
    }
  }

  class Stream extends Resource {
    subscribe(): Pollable {
      return new Pollable();
    }
  }

  const closed = (): object => ({ tag: "err", val: { tag: "closed" } });

  class InputStream extends Stream {
    read = closed;
    blockingRead = closed;
    skip = closed;
    blockingSkip = closed;
  }

  class OutputStream extends Stream {
    readonly write: (bytes: Uint8Array) => void;
    readonly blockingWriteAndFlush: (bytes: Uint8Array) => void;
    checkWrite = (): bigint => BigInt(LONGEST_LINE);
    flush = (): undefined => undefined;
    blockingFlush = this.flush;

    constructor(write: (bytes: Uint8Array) => void) {
      super();
      this.write = write;
      this.blockingWriteAndFlush = write;
    }
  }

  return { Pollable, InputStream, OutputStream, Network: class extends Resource {} };
}

function lineWriter(host: WasiHost, level: "info" | "warn"): (bytes: Uint8Array) => void {
  const decoder = new TextDecoder();
  let partial = "";
  return (bytes) => {
    const text = decoder.decode(bytes.subarray(0, 16 * LONGEST_LINE), { stream: true });
    if (level === "warn") host.lastWords(text);
    const lines = (partial + text).split("\n");
    partial = lines[lines.length - 1].length < LONGEST_LINE ? (lines.pop() ?? "") : "";
    for (const line of lines) host.log(level, line);
  };
}

function dateTime(milliseconds: bigint): { seconds: bigint; nanoseconds: number } {
  return { seconds: milliseconds / 1000n, nanoseconds: Number((milliseconds % 1000n) * NANOSECONDS) };
}
