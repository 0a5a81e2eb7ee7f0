import type { Batch } from "../../batch/batch.ts";
import type { Schema } from "../../batch/types.ts";
import type { StepIssue } from "../../step-api/configured.ts";
import { GIVEN_ROWS, givenRows } from "../../step-api/given-rows.ts";
import { hostManifest } from "../../step-api/host-manifest.ts";
import type { StepType } from "../../step-api/step.ts";
import { applyTypes, labelFields } from "../../step-api/typing.ts";
import { usageError } from "../../support/errors.ts";

const manifest = hostManifest("input", "Rows from the caller.", "Library", {
  source: { properties: GIVEN_ROWS },
});

/**
 * A source of the caller's rows. In the place of a `read` it keeps that step's `types` and `tags`, on which
 * grants depend. `onPlanned` learns which of the caller's columns anything reads.
 */
export function callerSource(schema: Schema, onPlanned: (wanted: boolean[]) => void): StepType {
  return {
    manifest,
    kind: "source",
    open: { properties: true },
    async configure(context) {
      const { properties } = context;
      const issues: StepIssue[] = [];
      const fields = labelFields(schema, properties, issues);
      const typing = await applyTypes(fields, properties, async () => {
        if (!fields.some(({ untyped }) => untyped)) return [];
        throw usageError("cannot-infer", "types cannot be inferred call by call. Name each column's type.", {
          property: "types",
        });
      });
      const given = givenRows(fields, typing, context);
      return {
        issues: [...issues, ...typing.issues],
        ...given.facts,
        once: true,
        parts(usage) {
          const converted = new Set(typing.casts.map(({ index }) => index));
          onPlanned(
            fields.map(
              (_, index) =>
                given.facts.retries || usage.live.out?.[index] || usage.live.errors?.[index] || converted.has(index),
            ),
          );
          return [{ actor: () => ({}) }, ...given.parts(usage)];
        },
      };
    },
  };
}

/** A source of one batch, for an input that a step gathers. */
export function batchSource(batch: Batch): StepType {
  const finish = (turn: { emit(port: string, payload: Batch["data"]): Promise<void> }): Promise<void> =>
    turn.emit("out", { origin: { firstLine: 1 }, ...batch.data });
  return {
    manifest,
    kind: "source",
    configure: async () => ({ outputs: { out: [...batch.schema] }, parts: () => [{ actor: () => ({ finish }) }] }),
  };
}
