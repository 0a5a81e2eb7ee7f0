// Makes a step of what `defineSource` was given.
import { Batch } from "../../batch/batch.ts";
import type { Schema } from "../../batch/types.ts";
import type { StepIssue } from "../../step-api/configured.ts";
import { GIVEN_ROWS, givenRows } from "../../step-api/given-rows.ts";
import { hostManifest } from "../../step-api/host-manifest.ts";
import type { StepType } from "../../step-api/step.ts";
import { applyTypes, labelFields, SPELLING, TAGS, TYPES } from "../../step-api/typing.ts";
import { usageError } from "../../support/errors.ts";
import { whilePlanning } from "../common.ts";
import { type BatchReader, sourcePart } from "./actors.ts";
import { call, conformed, storable } from "./calls.ts";
import { changedProperty, manifestProperties, positionKeys, propertyValues } from "./properties.ts";
import type { Source, SourceContext, SourcePage, SourcePlan, SourceRows } from "./source.ts";

/** A position as the state holds it. */
interface Stored {
  position: unknown;
  /** From `positionKeys`. */
  keys: Record<string, string>;
}

/** `stream` names what it uses up, where the rows come only once, as those of standard input do. */
export function sourceStep(name: string, { definition }: Source, { stream }: { stream?: string } = {}): StepType {
  const { description, category = "Connectors", properties: declared = {} } = definition;
  const shared = (stream ? GIVEN_ROWS : [TYPES, TAGS, ...SPELLING]).filter(
    (property) => !Object.hasOwn(declared, property.name),
  );
  const properties = [...manifestProperties(declared), ...shared];
  return {
    kind: "source",
    manifest: hostManifest(name, description, category, { source: { properties } }),
    async configure(context) {
      const { signal, warn } = context;
      const own = { properties: propertyValues(declared, context), signal, warn };
      const plan = await call(whilePlanning(context), () => definition.configure(own));
      if (typeof plan?.open !== "function" || !plan.columns)
        throw usageError("bad-connector", "`configure` must return `{ columns, open }`.");
      const { schema } = Batch.fromRows([], plan.columns);
      const typed = Object.fromEntries(Object.entries(context.properties).filter(([key]) => !(key in declared)));
      const issues: StepIssue[] = [];
      const fields = labelFields(schema, typed, issues);
      const typing = await applyTypes(fields, typed, async () => {
        if (!fields.some(({ untyped }) => untyped)) return [];
        throw usageError("cannot-infer", "these rows cannot be read twice. Name each column's type.", {
          property: "types",
        });
      });
      const given = givenRows(fields, typing, { ...context, properties: typed });
      const { incremental, pollInterval, resends } = plan;
      const endless = context.follow && (pollInterval !== undefined || stream !== undefined);
      const keys = positionKeys(declared, context);
      return {
        issues: [...issues, ...typing.issues],
        ...given.facts,
        ...{ incremental, resends, endless, once: true, consumes: stream },
        parts: (usage) => [
          sourcePart<Stored>({
            ...{ incremental, pollInterval, resends, endless },
            open: (opening) => openReader(plan, opening, keys, schema, usage.sensitive),
          }),
          ...given.parts(usage),
        ],
      };
    },
  };
}

async function openReader(
  plan: SourcePlan<unknown>,
  context: SourceContext<Stored>,
  keys: Stored["keys"],
  columns: Schema,
  sensitive: string[],
): Promise<BatchReader<Stored>> {
  const reader = await call(context, () => plan.open(unwrapped(context, keys)));
  if (typeof reader?.read !== "function") throw usageError("bad-connector", "`open` must return `{ read }`.");
  if (plan.incremental && !reader.checkpoint) {
    await reader.close?.();
    throw usageError("bad-connector", "an incremental source needs a `checkpoint` method.");
  }
  let firstLine = 1;
  return {
    async read() {
      const result = await call(context, () => reader.read());
      if (result === undefined) return undefined;
      const page = "rows" in Object(result) ? (result as SourcePage) : { rows: result as SourceRows };
      const { data } = conformed(page.rows, columns, sensitive);
      const rows = new Batch(columns, { ...data, origin: { firstLine } });
      firstLine += rows.length;
      return { ...page, rows };
    },
    checkpoint:
      reader.checkpoint &&
      (async () => ({ keys, position: storable(await call(context, () => reader.checkpoint?.())) })),
    commit: reader.commit && ((stored) => call(context, () => reader.commit?.(stored?.position))),
    close: () => reader.close?.(),
  };
}

/** A position in one table or folder would skip rows of another. */
function unwrapped(context: SourceContext<Stored>, keys: Stored["keys"]): SourceContext<unknown> {
  const changed = (stored: Stored | undefined): string | undefined => changedProperty(stored?.keys, keys);
  const property = changed(context.position ?? (context.resend ? context.previous : undefined));
  if (property && !context.allowRepeats)
    throw usageError(
      "state-mismatch",
      `\`${property}\` has changed since the last run, so which rows are new is not known. To read all of them, add --allow-repeats.`,
    );
  const valid = (stored: Stored | undefined): unknown => (changed(stored) ? undefined : stored?.position);
  return { ...context, position: valid(context.position), previous: valid(context.previous) };
}
