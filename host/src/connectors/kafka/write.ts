import type { CompressionAlgorithmValue } from "@platformatic/kafka";
import { findColumn } from "../../batch/schema.ts";
import type { Property } from "../../contract/documents.ts";
import type { PluginStepContext, PluginStepType } from "../../plugin-adapter/context.ts";
import type { Configured } from "../../step-api/configured.ts";
import { hostManifest } from "../../step-api/host-manifest.ts";
import { usageError } from "../../support/errors.ts";
import { sinkPart } from "../api/actors.ts";
import { choices } from "../common.ts";
import { Appender } from "./appender.ts";
import { CLUSTER, clusterOf } from "./cluster.ts";
import { FORMAT, unfit, valueFormat } from "./format.ts";
import type { RecordExportSpec } from "./operators.ts";
import { RECORDS, type Saved, TopicWriter } from "./topic-writer.ts";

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

export const kafkaWrite: PluginStepType = {
  kind: "sink",
  manifest: hostManifest("kafka-write", "Writes each row as a record of a Kafka topic.", "Streams", {
    sink: { properties: PROPERTIES },
  }),
  open: { properties: true },
  configure,
};

async function configure(context: PluginStepContext): Promise<Configured> {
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
  const compression = properties.compression as CompressionAlgorithmValue;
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
        sinkPart<Saved | undefined>({
          columns: RECORDS,
          open: (own) => TopicWriter.open(new Appender(cluster, compression, own), own),
        }),
      ];
    },
  };
}
