// Rows as the grid shows them: text by the host's own conversions, so they read as they do in a written file.
import type { Batch } from "../../batch/batch.ts";
import { columnsOf, textsOf } from "../../batch/texts.ts";
import { CELL_STYLES, type Column } from "../../batch/types.ts";
import type { Host } from "../../host.ts";
import type { PipelineSource } from "../../pipeline/load/index.ts";
import type { PreviewOptions } from "../../pipeline/preview.ts";
import { printable } from "../../support/errors.ts";
import type { PreviewColumn, PreviewPage, Profile } from "./api.ts";
import { columnView } from "./outline.ts";
import { profileOf } from "./profile.ts";

const LONGEST_CELL = 4000;
const MOST_WARNINGS = 5;
const NUMERIC = new Set(["int32", "int64", "float32", "float64", "decimal"]);
const NESTED = new Set(["list", "struct", "map", "json"]);

export async function previewPage(host: Host, pipeline: PipelineSource, options: PreviewOptions): Promise<PreviewPage> {
  const warnings: string[] = [];
  let total: number | undefined;
  const batch = await host.preview(pipeline, {
    ...options,
    onEnd(rows) {
      total = rows;
    },
    onLog({ level, message }) {
      if ((level === "warn" || level === "error") && warnings.length < MOST_WARNINGS) warnings.push(message);
    },
  });
  const columns = columnsOf(batch).map((column, index): PreviewColumn => {
    const { kind } = column.type;
    const texts = cellTexts(column);
    return {
      ...columnView(batch.schema[index]),
      numeric: NUMERIC.has(kind),
      nested: NESTED.has(kind),
      cells: texts.map(
        (text) => text && printable(text.length > LONGEST_CELL ? `${text.slice(0, LONGEST_CELL)}…` : text),
      ),
      styles: column.styles && Array.from(column.styles, (style) => CELL_STYLES[style] ?? null),
      profile: options.offset === 0 ? profileOf(texts, kind) : undefined,
    };
  });
  return { columns, rows: batch.length, total, warnings };
}

export function profilesOf(batch: Batch): Profile[] {
  return columnsOf(batch).map((column) => profileOf(cellTexts(column), column.type.kind));
}

function cellTexts(column: Column): (string | null)[] {
  return textsOf(column, NESTED.has(column.type.kind) ? "json" : "text");
}
