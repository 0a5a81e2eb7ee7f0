// Rows that the caller gives in the place of a `read` are treated as that step would treat a file's.
import type { Property } from "../contract/documents.ts";
import type { OutputField } from "./columns.ts";
import type { Configured, Part, Usage } from "./configured.ts";
import { NULLS } from "./nulls.ts";
import { planRetry, REJECTS, withoutError } from "./retry.ts";
import type { StepContext } from "./step.ts";
import { castPart, SPELLING, TAGS, TYPES, type Typing } from "./typing.ts";

/** The properties of `read` that are about values, and not about files. */
export const GIVEN_ROWS: Property[] = [NULLS, REJECTS, TYPES, TAGS, ...SPELLING];

/** `parts` come after the one that gives the rows. */
export function givenRows(
  fields: OutputField[],
  typing: Typing,
  context: StepContext,
): { facts: Pick<Configured, "outputs" | "rejects" | "retries">; parts(usage: Usage): Part[] } {
  const nulls = context.properties.nulls as string[] | undefined;
  const retry = context.properties.rejects === "retry" ? planRetry(fields, context) : undefined;
  return {
    facts: { outputs: { out: withoutError(typing.fields, retry) }, rejects: fields, retries: retry !== undefined },
    parts: (usage) =>
      typing.casts.length > 0 || nulls?.length || retry
        ? [castPart(typing, usage, { nulls, retry: retry && { ...retry, changes: usage.changes } })]
        : [],
  };
}
