// Fills one input's table, and learns on the way how its untyped text is spelled and where each row is from.
import type { Appender, LogicalType } from "@duckdb/node-bindings";
import { type Findings, mergeFindings, noFindings, Surveyor } from "../../batch/convert/survey.ts";
import { sliceColumn } from "../../batch/select.ts";
import type { BatchData, Column, Origin } from "../../batch/types.ts";
import { unquoted } from "../../step-api/plain-text.ts";
import { columnAt } from "../../step-api/rejections.ts";
import { type Place, runError } from "../../support/errors.ts";
import { duckdb } from "./bindings.ts";
import type { Table, TableColumn } from "./messages.ts";
import { writeVector } from "./write-vector.ts";

export class Loader {
  private readonly types: LogicalType[];
  private readonly surveys: { column: TableColumn; surveyor: Surveyor; found: Findings }[];
  private readonly origins: { firstRow: number; origin?: Origin }[] = [];
  private rows = 0;
  private open = true;

  constructor(
    readonly table: Table,
    private readonly appender: Appender,
  ) {
    const { columns } = table;
    this.types = Array.from({ length: columns.length || 1 }, (_, at) => duckdb.appender_column_type(appender, at));
    this.surveys = columns
      .filter(({ surveyed }) => surveyed)
      .map((column) => ({
        column,
        surveyor: new Surveyor({ ...column.spelling, thorough: true }),
        found: noFindings(),
      }));
  }

  append(batch: BatchData): void {
    const { origin } = batch;
    const columnOf = ({ index, untyped }: TableColumn): Column =>
      untyped ? unquoted(columnAt(batch, [index])) : columnAt(batch, [index]);
    const columns = this.table.columns.map(columnOf);
    for (const survey of this.surveys)
      survey.found = mergeFindings(survey.found, survey.surveyor.survey(columnOf(survey.column)));
    // A copy, or the whole batch would be kept.
    if (this.surveys.length > 0)
      this.origins.push({ firstRow: this.rows, origin: origin && { ...origin, lines: origin.lines?.slice() } });
    this.rows += batch.rows;
    const chunk = duckdb.create_data_chunk(this.types);
    for (let start = 0; start < batch.rows; start += duckdb.vector_size()) {
      const end = Math.min(start + duckdb.vector_size(), batch.rows);
      duckdb.data_chunk_reset(chunk);
      duckdb.data_chunk_set_size(chunk, end - start);
      for (const [at, column] of columns.entries())
        writeVector(duckdb.data_chunk_get_vector(chunk, at), sliceColumn(column, start, end));
      duckdb.append_data_chunk(this.appender, chunk);
    }
    duckdb.data_chunk_reset(chunk);
  }

  /** From now on the columns have the findings of the very rows in the table. */
  finish(): void {
    duckdb.appender_close_sync(this.appender);
    this.open = false;
    for (const { column, found } of this.surveys) {
      const planned = column.findings;
      const outgrown = planned && (found["."].scale > planned["."].scale || found[","].scale > planned[","].scale);
      if (outgrown && !this.table.sampled)
        throw runError("input-changed", "the input changed while its types were being inferred. Run again.");
      column.findings = found;
    }
  }

  abandon(): void {
    if (this.open) duckdb.appender_clear(this.appender);
  }

  placeOf(row: number): Place {
    const { firstRow = 0, origin } = this.origins.findLast((each) => each.firstRow <= row) ?? {};
    const at = row - firstRow;
    return origin ? { file: origin.file, line: origin.firstLine + (origin.lines ? origin.lines[at] : at) } : {};
  }
}
