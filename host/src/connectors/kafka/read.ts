import type { Property } from "../../contract/documents.ts";
import type { PluginStepContext, PluginStepType } from "../../plugin-adapter/context.ts";
import { alignmentOf } from "../../step-api/alignment.ts";
import type { Configured, StepIssue } from "../../step-api/configured.ts";
import { hostManifest } from "../../step-api/host-manifest.ts";
import { applyTypes, labelFields, SPELLING, TAGS, TYPES } from "../../step-api/typing.ts";
import type { ParseSpec } from "../../steps/read/parse.ts";
import { ParserReader } from "../../steps/read/parser-reader.ts";
import { memoryObject } from "../../store/memory.ts";
import { STANDARD } from "../../store/store.ts";
import { usageError } from "../../support/errors.ts";
import { sourcePart } from "../api/actors.ts";
import { choices, whilePlanning } from "../common.ts";
import { CLUSTER, type Cluster, clusterOf } from "./cluster.ts";
import { FORMAT, unfit, valueFormat } from "./format.ts";
import type { RecordParseSpec } from "./operators.ts";
import { Subscription } from "./subscription.ts";
import { DESCRIPTION, type Position, type Reading, topicReader, valueColumn } from "./topic-reader.ts";

const SAMPLE_RECORDS = 1000;
const SAMPLE_BYTES = 256 * 1024;

const PROPERTIES: Property[] = [
  ...CLUSTER,
  {
    name: "group",
    kind: "text",
    label: "Group",
    help: "A consumer group, whose processes share the topic. It needs `--follow`.",
  },
  {
    name: "start",
    kind: "choice",
    choices: choices("earliest", "latest"),
    default: "earliest",
    label: "Start",
    help: "Where to begin in a partition that has no stored offset.",
  },
  {
    name: "session-timeout",
    kind: "number",
    min: "1",
    max: "3600",
    default: "30",
    label: "Session timeout",
    help: "Seconds until the group gives a silent process's partitions to the others.",
  },
  FORMAT,
  {
    name: "sample",
    kind: "file",
    label: "Sample",
    help: "A small file in that format, which gives the columns. By default the oldest records do.",
  },
  {
    name: "record-column",
    kind: "text",
    label: "Record column",
    help: "Adds a column of this name with each record's partition, offset, timestamp and key.",
  },
  TYPES,
  TAGS,
  ...SPELLING,
];

export const kafkaRead: PluginStepType = {
  kind: "source",
  manifest: hostManifest("kafka-read", "Reads a Kafka topic, alone or as one of a consumer group.", "Streams", {
    source: { properties: PROPERTIES },
  }),
  open: { properties: true },
  configure,
};

async function configure(context: PluginStepContext): Promise<Configured> {
  const { properties, purpose } = context;
  const { group, start, "record-column": recordColumn } = properties as Record<string, string | undefined>;
  const cluster = await clusterOf(context);
  const { plugin, facts } = await valueFormat("parser", PROPERTIES, context);
  if (!plugin) return facts;
  const text = plugin.role.text === true;
  const sample =
    (properties.sample as { bytes: Uint8Array } | undefined)?.bytes ?? (await oldestValues(cluster, text, context));
  const reader = new ParserReader(plugin, { ...context, follow: false }, undefined);
  const table = await reader.probe(memoryObject(STANDARD, sample)).catch((error) => {
    throw error.code === "ambiguous-header" && !properties.sample
      ? unfit("records have no header. Give a `sample` that has one, or set `header: false`")
      : error;
  });
  if (table.layout.access === "stream") throw unfit("its parser reads only whole files");
  if (!properties.sample && table.layout.start)
    throw unfit("it took the first record for a header. Give a `sample` that has the header, or set `header: false`");

  const issues: StepIssue[] = [];
  const fields = labelFields(table.columns, properties, issues);
  context.plugins.show(
    plugin,
    fields.map((field) => ({ ...field, aliases: [] })),
  );
  const typing = await applyTypes(fields, properties, () =>
    Promise.reject(
      usageError("cannot-infer", "types cannot be inferred from a topic. Name each column's type.", {
        property: "types",
      }),
    ),
  );
  if (fields.some(({ name }) => name === recordColumn))
    issues.push({
      property: "record-column",
      code: "repeated-column",
      message: "the values have a column of this name; choose another.",
    });
  const described = recordColumn === undefined ? [] : [{ name: recordColumn, type: DESCRIPTION }];
  const endless = context.follow || group !== undefined;
  // A preview joins no group, and so moves no offset and disturbs no process.
  const joining = purpose === "run" && { group, start: start as Reading["start"], endless };
  const reading: Reading = {
    ...(joining || { start: "earliest", endless: false }),
    ...{ cluster, text, described: described.length > 0 },
    sessionTimeout: Math.round(Number(properties["session-timeout"]) * 1000),
  };
  return {
    ...facts,
    issues: [...issues, ...typing.issues],
    outputs: { out: [...typing.fields, ...described] },
    rejects: [...fields, ...described],
    parses: true,
    found: table.found,
    endless,
    once: true,
    incremental: true,
    resends: true,
    parts(usage) {
      const { out = [], errors = [] } = usage.live;
      const live = fields.map(
        (_, index) => out[index] || errors[index] || typing.casts.some((cast) => cast.index === index),
      );
      const { operator } = reader.pass([table], { casts: typing.casts, sensitive: usage.sensitive, live: out }, usage);
      const spec: RecordParseSpec = {
        ...(operator.spec as ParseSpec),
        file: { id: 1, state: table.layout.state },
        alignment: alignmentOf(cluster.topic, table.columns, fields, live),
        text,
        described: reading.described,
      };
      const source = { incremental: true, resends: true, endless: reading.endless };
      return [
        sourcePart<Position>({ ...source, open: (own) => topicReader(reading, own) }),
        { ...operator, operator: "kafka-parse", spec },
      ];
    },
  };
}

/** A run that follows an empty topic waits here for its first record. */
async function oldestValues(cluster: Cluster, text: boolean, context: PluginStepContext): Promise<Uint8Array> {
  const subscription = new Subscription(cluster, { start: "earliest", bytes: SAMPLE_BYTES }, whilePlanning(context));
  try {
    for (;;) {
      context.signal.throwIfAborted();
      const all = await subscription.poll();
      const records = all.flatMap((fetched) => fetched.records.filter(({ value }) => value).slice(0, SAMPLE_RECORDS));
      if (records.length > 0) return valueColumn(records, text).values as Uint8Array;
      for (const { partition, next } of all) subscription.progress.positions[partition] = next;
      if (
        all.every(({ next, end }) => next >= end) &&
        !(context.follow && !context.catchUp && context.purpose === "run")
      )
        throw usageError("empty-topic", "the topic has no record to take the columns from. Give a `sample`.");
    }
  } finally {
    await subscription.close();
  }
}
