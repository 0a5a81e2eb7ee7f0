// Decodes and checks the documents that a plugin returns. Whether a document fits the step that
// asked for it, such as the columns that it names, is for that step to check.
import * as v from "valibot";
import { decodeDocument } from "../batch/codec.ts";
import { CELL_STYLES } from "../batch/types.ts";
import { runError, type SluicewayError } from "../support/errors.ts";
import type { Buffers, Layout, Manifest, Properties, Reply, Shape } from "./documents.ts";
import { manifest } from "./manifest.ts";
import {
  askedType,
  byName,
  bytes,
  choices,
  columnName,
  flag,
  formed,
  identifier,
  label,
  list,
  MOST_COLUMNS,
  madeFields,
  prose,
  type Reader,
  record,
  requests,
  value,
  whole,
} from "./parts.ts";

const MOST_ROWS = 2 ** 24;
const LARGEST_DESCRIPTION_MIB = 16;

const code = formed(/^[a-z][a-z0-9-]{0,63}$/, "a code such as bad-url");
const rows = whole(0, MOST_ROWS);
const position = v.optional(whole(0, Number.MAX_SAFE_INTEGER));
const columnNames = v.optional(list(columnName, MOST_COLUMNS));

const shape: Reader<Shape> = record({
  issues: v.optional(list(record({ property: label, code: v.optional(code), message: prose }))),
  complete: flag,
  mode: v.optional(v.picklist(["stateless", "serial", "partial"])),
  needs: v.optional(
    byName(list(record({ column: columnName, as: v.optional(askedType), otherwise: flag }), MOST_COLUMNS)),
  ),
  outputs: v.optional(
    byName(
      record({
        input: v.optional(identifier),
        keep: v.optional(list(record({ column: columnName, name: v.optional(columnName) }), MOST_COLUMNS)),
        first: position,
        drop: columnNames,
        rename: v.optional(list(record({ column: columnName, name: columnName }), MOST_COLUMNS)),
        columns: v.optional(madeFields),
      }),
    ),
  ),
  gather: v.optional(byName(v.picklist(["only", "first"]))),
  rowNumbers: flag,
  protects: columnNames,
  requests: v.optional(requests),
  form: v.optional(byName(record({ label, default: v.optional(value), choices: v.optional(choices), disabled: flag }))),
  endless: flag,
  separator: v.optional(
    v.pipe(
      bytes,
      v.check((given) => given.length <= 1024, "at most 1024 bytes"),
    ),
  ),
});

const layout: Reader<Layout> = record({
  more: flag,
  columns: madeFields,
  state: bytes,
  access: v.picklist(["split", "sequential", "stream"]),
  start: position,
  lines: position,
  survey: flag,
  tables: columnNames,
  found: v.optional(byName(value)),
});

const changes = byName(value);

// `readColumns` and `readIndexes` check what is in them.
const buffers = v.optional(v.custom<Buffers>(Array.isArray, "a list"));
const styles = v.pipe(
  bytes,
  v.check((given) => given.every((style) => style < CELL_STYLES.length), `styles below ${CELL_STYLES.length}`),
);
/** A row's error may quote a long value, which is no reason to fail the step. */
const clipped = v.pipe(
  v.string(),
  v.transform((given) => given.slice(0, 2000)),
);

const reply: Reader<Reply> = record({
  outputs: v.optional(
    list(
      record({
        port: v.optional(whole(0, 63)),
        rows,
        select: buffers,
        buffers,
        styles: v.optional(byName(styles, MOST_COLUMNS)),
      }),
    ),
  ),
  errors: v.optional(
    list(
      record({
        row: whole(0, 2 ** 31 - 1),
        code,
        message: clipped,
        column: v.optional(columnName),
        record: v.optional(v.string()),
        fatal: flag,
      }),
      MOST_ROWS,
    ),
  ),
  lines: buffers,
  skipped: position,
  more: flag,
});

export function readManifest(document: Uint8Array): Manifest {
  return check("manifest", manifest, decodeDescription("manifest", document));
}

export function readShape(document: Uint8Array): Shape {
  return check("shape", shape, decodeDescription("shape", document));
}

export function readLayout(document: Uint8Array): Layout {
  const decoded = decodeDescription("layout", document);
  const wantsMore = (decoded as Partial<Layout> | null)?.more === true;
  if (wantsMore) return { more: true, columns: [], state: new Uint8Array(0), access: "sequential" };
  return check("layout", layout, decoded);
}

/** A null clears its property. */
export function readChanges(document: Uint8Array): Properties {
  return check("changes", changes, decodeDescription("changes", document));
}

/** Checks all but the buffers, which are views of `document`. */
export function readReply(document: Uint8Array): Reply {
  return check("reply", reply, decodeDocument(document));
}

function decodeDescription(what: string, document: Uint8Array): unknown {
  if (document.length <= LARGEST_DESCRIPTION_MIB << 20) return decodeDocument(document);
  throw invalid(what, `it is larger than ${LARGEST_DESCRIPTION_MIB} MiB`);
}

// Valibot's own messages quote what it received, which may be a cell's value.
const CONFIG = { abortEarly: true, message: "" };

function check<T>(what: string, schema: Reader<T>, decoded: unknown): T {
  const result = v.safeParse(schema, decoded, CONFIG);
  if (result.success) return result.output;
  const [issue] = result.issues;
  const path = issue.path?.map(({ key }) => String(key).slice(0, 64)).join(".") ?? "it";
  if (issue.input === undefined) throw invalid(what, `${path} is missing`);
  const sized = issue.type === "max_length" || issue.type === "max_size";
  throw invalid(
    what,
    `${path} must be ${issue.message || `${sized ? "of length " : ""}${issue.expected ?? issue.type}`}`,
  );
}

function invalid(what: string, reason: string): SluicewayError {
  return runError("bad-reply", `The plugin's ${what} is not valid: ${reason}. Report this to the plugin's author.`);
}
