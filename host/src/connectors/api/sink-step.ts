// Makes a step of what `defineSink` was given.
import { hostManifest } from "../../step-api/host-manifest.ts";
import { everyIndex, plainField } from "../../step-api/outputs.ts";
import type { StepType } from "../../step-api/step.ts";
import { usageError } from "../../support/errors.ts";
import { whilePlanning } from "../common.ts";
import { sinkPart } from "./actors.ts";
import { call, storable } from "./calls.ts";
import { changedProperty, manifestProperties, positionKeys, propertyValues } from "./properties.ts";
import type { Sink, SinkContext, SinkPlan, SinkWriter } from "./sink.ts";

/** What `checkpoint` returned, as the state holds it. */
interface Stored {
  prepared: unknown;
  /** From `positionKeys`. */
  keys: Record<string, string>;
}

export function sinkStep(name: string, { definition }: Sink): StepType {
  const { description, category = "Connectors", properties: declared = {} } = definition;
  return {
    kind: "sink",
    manifest: hostManifest(name, description, category, { sink: { properties: manifestProperties(declared) } }),
    async configure(context) {
      const { signal, warn, writer, follow } = context;
      if (writer) throw usageError("bad-writer", `\`${name}\` takes no \`writer\` options.`);
      const columns = context.inputs.in.map(plainField);
      const own = { properties: propertyValues(declared, context), columns, signal, warn };
      const plan = await call(whilePlanning(context), () => definition.configure(own));
      if (typeof plan?.open !== "function") throw usageError("bad-connector", "`configure` must return `{ open }`.");
      const { delivery = "append" } = plan;
      if (!["append", "merge", "replace"].includes(delivery))
        throw usageError("bad-connector", `\`delivery\` is append, merge or replace, not "${delivery}".`);
      if (delivery === "replace" && follow)
        throw usageError("needs-all-input", "it replaces its destination when the run ends, and --follow has no end.");
      const keys = positionKeys(declared, context);
      const open = (opening: SinkContext<Stored>): Promise<SinkWriter<Stored>> => openWriter(plan, opening, keys);
      return {
        delivery,
        needs: { in: everyIndex(columns) },
        parts: () => [sinkPart({ columns, open, commitsAtEnd: delivery === "replace" })],
      };
    },
  };
}

async function openWriter(
  plan: SinkPlan<unknown>,
  context: SinkContext<Stored>,
  keys: Stored["keys"],
): Promise<SinkWriter<Stored>> {
  // A sink may be changed only once its rows are all committed, and they mean nothing at the new destination.
  const isOwn = (stored: Stored | undefined): boolean => !changedProperty(stored?.keys, keys);
  const prepared = isOwn(context.prepared) ? context.prepared?.prepared : undefined;
  const writer = await call(context, () => plan.open({ ...context, prepared }));
  if (typeof writer?.write !== "function") throw usageError("bad-connector", "`open` must return `{ write }`.");
  return {
    write: (batch) => call(context, () => writer.write(batch)),
    checkpoint:
      writer.checkpoint &&
      (async (checkpoint) => ({
        keys,
        prepared: storable(await call(context, () => writer.checkpoint?.(checkpoint))),
      })),
    commit: writer.commit && ((stored) => isOwn(stored) && call(context, () => writer.commit?.(stored?.prepared))),
    close: () => writer.close?.(),
  };
}
