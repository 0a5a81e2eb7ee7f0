import type { CompressionAlgorithmValue, MessageToProduce, Producer } from "@platformatic/kafka";
import { asBuffer, isValid, offsetsOf, valuesOf } from "../../batch/layout.ts";
import { findColumn } from "../../batch/schema.ts";
import type { BatchData, Column } from "../../batch/types.ts";
import type { Property } from "../../contract/documents.ts";
import { usageError } from "../../support/errors.ts";
import { choices, retrying } from "../connector.ts";
import { hostManifest } from "../host-manifest.ts";
import { columnAt } from "../rejections.ts";
import type { Actor, ActorContext, Configured, StepContext, StepType } from "../step.ts";
import { CLUSTER, type Cluster, clusterOf, talking } from "./cluster.ts";
import { FORMAT, unfit, valueFormat } from "./format.ts";
import type { RecordExportSpec } from "./operators.ts";

/** Well below the megabyte that a broker takes by default. */
const REQUEST_BYTES = 512 * 1024;
const RECORD_OVERHEAD = 24;
const ALL_REPLICAS = -1;

const PROPERTIES: Property[] = [
  ...CLUSTER,
  FORMAT,
  {
    name: "key",
    kind: "column",
    label: "Key",
    help: "The column whose text is each record's key, and chooses its partition.",
  },
  {
    name: "compression",
    kind: "choice",
    choices: choices("none", "gzip", "snappy", "lz4"),
    default: "none",
    label: "Compression",
  },
];

export const kafkaWrite: StepType = {
  kind: "sink",
  manifest: hostManifest("kafka-write", "Writes each row as a record of a Kafka topic.", "Streams", {
    sink: { properties: PROPERTIES },
  }),
  open: { properties: true },
  configure,
};

async function configure(context: StepContext): Promise<Configured> {
  const { properties, inputs, writer } = context;
  if (writer)
    throw usageError("bad-writer", "a topic is only appended to, so `kafka-write` takes no `writer` options.");
  const cluster = await clusterOf(context);
  const { plugin, facts } = await valueFormat("exporter", PROPERTIES, context);
  if (!plugin) return facts;
  const { shape, role, waits } = plugin;
  if (
    shape.mode !== "stateless" ||
    shape.separator?.length ||
    Object.keys(shape.gather ?? {}).length > 0 ||
    shape.rowNumbers
  )
    throw unfit("the rows that it writes do not stand alone");
  const found = typeof properties.key === "string" ? findColumn(inputs.in, properties.key) : undefined;
  const key = found && "path" in found ? { path: found.path, type: found.field.type } : undefined;
  return {
    ...facts,
    needs: { in: [...(facts.needs?.in ?? []), ...(key?.path.slice(0, 1) ?? [])] },
    parts(usage) {
      const spec: RecordExportSpec = {
        ...plugin.spec(usage, "stateless"),
        zipped: false,
        partitioning: [],
        text: role.text === true,
        key,
      };
      return [
        { operator: "kafka-export", spec, mode: "stateless", waits },
        { actor: (own) => producing(cluster, properties.compression as CompressionAlgorithmValue, own) },
      ];
    },
  };
}

/** Each request is confirmed by all replicas before the next, so a checkpoint has nothing to wait for. */
function producing(cluster: Cluster, compression: CompressionAlgorithmValue, context: ActorContext): Actor {
  const { driver, options, topic } = cluster;
  let producer: Producer | undefined;
  let requests = 0;
  // Keys go where Java's client would put them. Records without one go to each partition in turn.
  const partitioner = (message: MessageToProduce, key: Buffer | undefined): number =>
    key ? driver.compatibilityPartitioner(message, key) : requests;

  async function close(): Promise<void> {
    await producer?.close().catch(() => {});
    producer = undefined;
  }

  async function send(messages: MessageToProduce[]): Promise<void> {
    await retrying(context, () => {
      producer ??= new driver.Producer({ ...options, acks: ALL_REPLICAS, idempotent: true, compression, partitioner });
      return talking(cluster, producer.send({ messages })).catch((error) => close().then(() => Promise.reject(error)));
    });
    requests++;
  }

  return {
    async process(batch: BatchData) {
      const [value, key] = [columnAt(batch, [0]), batch.columns[1]].map((column) => column && valueReader(column));
      let [messages, bytes]: [MessageToProduce[], number] = [[], 0];
      for (let row = 0; row < batch.rows; row++) {
        const message = { topic, value: value?.(row), key: key?.(row) };
        const size = RECORD_OVERHEAD + (message.value?.length ?? 0) + (message.key?.length ?? 0);
        if (bytes + size > REQUEST_BYTES && messages.length > 0) {
          await send(messages);
          [messages, bytes] = [[], 0];
        }
        messages.push(message);
        bytes += size;
      }
      await send(messages);
    },
    close,
  };
}

function valueReader(column: Column): (row: number) => Buffer | undefined {
  const [bytes, offsets] = [asBuffer(valuesOf(column)), offsetsOf(column)];
  return (row) => (isValid(column.validity, row) ? bytes.subarray(offsets[row], offsets[row + 1]) : undefined);
}
