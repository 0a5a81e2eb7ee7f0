import { isIP } from "node:net";
import { promisify } from "node:util";
import type {
  Base,
  BaseOptions,
  ClusterTopicMetadata,
  Connection,
  GenericError,
  SASLOptions,
} from "@platformatic/kafka";
import type { Property } from "../../contract/documents.ts";
import type { StepContext } from "../../step-api/step.ts";
import { runError, SluicewayError, usageError } from "../../support/errors.ts";
import { optionalDriver } from "../../support/optional-driver.ts";
import { choices, PASSWORD } from "../common.ts";

export type Driver = typeof import("@platformatic/kafka");

export const CLUSTER: Property[] = [
  {
    name: "brokers",
    kind: "list",
    item: { kind: "text" },
    required: true,
    label: "Brokers",
    help: "One or more `host:port`.",
  },
  { name: "topic", kind: "text", required: true, label: "Topic", help: "A topic that exists." },
  {
    name: "tls",
    kind: "boolean",
    label: "TLS",
    help: "Encrypts the connections. On by default with `ca` or `certificate`.",
  },
  { name: "ca", kind: "file", label: "Authority", help: "A PEM file of the authorities to trust, in place of Node's." },
  {
    name: "certificate",
    kind: "file",
    label: "Certificate",
    help: "A PEM file with the client's certificate and key.",
  },
  { name: "user", kind: "text", label: "User", help: "Logs in with SASL." },
  PASSWORD,
  {
    name: "mechanism",
    kind: "choice",
    choices: choices("SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"),
    default: "SCRAM-SHA-512",
    label: "SASL mechanism",
  },
];

export interface Cluster {
  driver: Driver;
  topic: string;
  options: BaseOptions;
  /** The topic was found once. A broker that is starting may deny it for a while. */
  found?: boolean;
}

export async function clusterOf({ properties, secret }: StepContext): Promise<Cluster> {
  const { brokers, topic, user, mechanism } = properties as { brokers: string[] } & Record<string, string>;
  const pem = (name: string): Buffer | undefined => {
    const file = properties[name] as { bytes: Uint8Array } | undefined;
    return file && Buffer.from(file.bytes);
  };
  const [ca, certificate, password] = [pem("ca"), pem("certificate"), secret("password", properties.password)];
  const addresses = brokers
    .flatMap((list) => list.split(","))
    .map((each) => /^\s*\[?([^\s/@]+?)\]?:(\d{1,5})\s*$/.exec(each));
  if (addresses.some((address) => !address))
    throw usageError("property-invalid", "each broker must be given as host:port.", { property: "brokers" });
  if ((user === undefined) !== (password === undefined))
    throw usageError("property-required", "SASL needs both `user` and `password`.");
  const options: BaseOptions = {
    clientId: "sluiceway",
    bootstrapBrokers: addresses.flatMap((address) => (address ? { host: address[1], port: Number(address[2]) } : [])),
    retries: 2,
    retryDelay: 100,
    ...((properties.tls ?? ca ?? certificate) && {
      tls: { ca, cert: certificate, key: certificate },
      tlsServerName: !addresses.some((address) => isIP(address?.[1] ?? "")),
    }),
    ...(user && { sasl: { mechanism: mechanism as SASLOptions["mechanism"], username: user, password } }),
  };
  return { driver: await optionalDriver(import("@platformatic/kafka"), "@platformatic/kafka@1"), topic, options };
}

export async function topicOf(cluster: Cluster, client: Base): Promise<ClusterTopicMetadata> {
  const found = (await client.metadata({ topics: [cluster.topic] })).topics.get(cluster.topic);
  if (!found) throw new Error(`Unknown topic ${cluster.topic}.`);
  cluster.found = true;
  return found;
}

/** A connection to a broker, and the newest version of a request that both it and the driver know. */
export async function reach<Api>(
  { driver, topic }: Cluster,
  client: Base,
  node: number,
  request: string,
): Promise<{ connection: Connection; api: Api }> {
  const broker = (await client.metadata({ topics: [topic] })).brokers.get(node);
  if (!broker) throw runError("kafka-error", `Kafka: a partition of "${topic}" has no leader.`, { retryable: true });
  const connection = await promisify(client[driver.kGetConnection]).call(client, broker);
  const api = await promisify(client[driver.kGetApi]).call(client, request);
  return { connection: connection as Connection, api: api as Api };
}

/** Awaits a call of the driver, whose errors come wrapped in each other. The innermost says the most. */
export async function talking<Result>(cluster: Cluster, call: Promise<Result>): Promise<Result> {
  const { topic } = cluster;
  try {
    return await call;
  } catch (error) {
    if (error instanceof SluicewayError) throw error;
    const causes = unwrapped(error);
    const has = (test: (cause: GenericError) => unknown): boolean => causes.some(test);
    if (has(({ apiId, message }) => apiId === "UNKNOWN_TOPIC_OR_PARTITION" || /^Unknown topic/.test(message)))
      throw runError("kafka-topic", `there is no topic "${topic}". Create it first.`, {
        retryable: cluster.found === true,
      });
    if (has(({ apiId }) => apiId === "OFFSET_OUT_OF_RANGE")) throw recordsDeleted(topic);
    const refused = has(({ code }) => /AUTHENTICATION|CERT|SIGNATURE|ERR_SSL/.test(code));
    const retryable =
      !refused && has(({ canRetry, needsRejoin, code }) => canRetry || needsRejoin || /NETWORK|TIMEOUT/.test(code));
    throw runError("kafka-error", `Kafka: ${causes.at(-1)?.message.replace(/\.?$/, ".")}`, { retryable });
  }
}

export function recordsDeleted(topic: string): Error {
  return runError(
    "kafka-offset",
    `the records of "${topic}" that come next have been deleted. To go on without them, reset the group's offsets and use --reset.`,
  );
}

function unwrapped(error: unknown): GenericError[] {
  if (!(error instanceof Error)) return [];
  return [error as GenericError, ...[error.cause, ...((error as AggregateError).errors ?? [])].flatMap(unwrapped)];
}
