import { type Convert, converter } from "../../batch/convert/index.ts";
import { decimalMark } from "../../batch/convert/locale.ts";
import type { Type } from "../../batch/types.ts";
import { columnFromValues } from "../../batch/values.ts";
import type { Properties } from "../../contract/documents.ts";
import type { StoredObject } from "../../store/store.ts";
import { runError, usageError } from "../../support/errors.ts";
import { suggest } from "../../support/nearest.ts";
import type { BatchSize, StoredBatch, StoredTable } from "../format.ts";
import { unreadable } from "../stored.ts";
import { Archive } from "./archive.ts";
import { type Cell, isFilled, type SheetRow, sheetRows } from "./cells.ts";
import { type Given, type Survey, survey } from "./survey.ts";
import { readWorkbook, type Workbook } from "./workbook.ts";

const TEXT: Type = { kind: "text" };
const BYTES_PER_CELL = 8;

interface Plan extends Survey {
  file: StoredObject;
  workbook: Workbook;
  part: string;
  firstLine: number;
  keepEmpty: boolean;
  decimalComma: boolean;
  nulls: ReadonlySet<string>;
}

export async function probe(file: StoredObject, properties: Properties): Promise<StoredTable> {
  const { table, locale } = properties as { table?: string; locale?: string };
  const { header, skip } = properties as { header?: boolean; skip?: number };
  const [unitsRow, totalRow] = [properties["units-row"], properties["total-row"]] as Given["totalRow"][];
  const nulls = new Set(properties.nulls as string[] | undefined);
  let archive: Archive | undefined;
  try {
    archive = await Archive.open(file);
    const workbook = await readWorkbook(archive);
    const { name, part } = findSheet(workbook, table);
    const found = await survey(sheetRows(archive, part, workbook), { header, skip, nulls, unitsRow, totalRow });
    const tables = workbook.sheets.map((sheet) => sheet.name);
    if (table === undefined && (found.schema.length < 2 || found.rows === 0))
      await refuseCover(archive, workbook, part);
    if (found.schema.length === 0) throw runError("empty-sheet", `The sheet "${name}" has no values.`);
    const firstLine = found.skip + (header === false ? 1 : 2);
    const keepEmpty = properties["empty-rows"] === "keep";
    const decimalComma = decimalMark(locale) === ",";
    const plan = { ...found, file, workbook, part, firstLine, keepEmpty, decimalComma, nulls };
    const read = (wanted: readonly number[], size: BatchSize) => batches(plan, wanted, size);
    return { schema: found.schema, rows: found.rows, tables, found: { table: name, skip: found.skip }, read };
  } catch (error) {
    throw notXlsx(error, file);
  } finally {
    archive?.close();
  }
}

/** A first sheet with one column or no rows is the table only if no other has anything in it. */
async function refuseCover(archive: Archive, workbook: Workbook, first: string): Promise<void> {
  const visible = workbook.sheets.filter(({ hidden }) => !hidden);
  for (const { part } of visible.filter(({ part }) => part !== first)) {
    for await (const rows of sheetRows(archive, part, workbook)) {
      if (!rows.some(({ cells }) => cells.some(isFilled))) continue;
      const names = visible.map(({ name }) => `"${name}"`).join(", ");
      const message = `The first sheet looks like a cover, not a table. Set "table" to one of: ${names}.`;
      throw usageError("unknown-table", message, { property: "table" });
    }
  }
}

function notXlsx(error: unknown, { name }: StoredObject): Error {
  return unreadable(error, name, "xlsx", "an xlsx workbook without a password");
}

/** Spreadsheets take sheet names without regard to letter case. */
function findSheet({ sheets }: Workbook, table: string | undefined): Workbook["sheets"][number] {
  if (table === undefined) return sheets.find((sheet) => !sheet.hidden) ?? sheets[0];
  const fold = (name: string): string => name.trim().toLowerCase();
  const sheet = sheets.find(({ name }) => name === table) ?? sheets.find(({ name }) => fold(name) === fold(table));
  if (sheet) return sheet;
  const names = sheets.map(({ name }) => name);
  throw usageError("unknown-table", `There is no sheet "${table}". ${suggest(table, names)}`, { property: "table" });
}

async function* batches(plan: Plan, wanted: readonly number[], size: BatchSize): AsyncIterable<StoredBatch> {
  let archive: Archive | undefined;
  try {
    archive = await Archive.open(plan.file);
    const pending = new PendingRows(plan, wanted, size);
    let next = plan.firstLine;
    for await (const chunk of sheetRows(archive, plan.part, plan.workbook)) {
      for (const row of chunk) {
        if (row.line < next || !(plan.keepEmpty || row.cells.some(isFilled))) continue;
        if (!plan.keepEmpty) pending.skipped += row.line - next;
        else for (let line = next; line < row.line; line++) if (pending.add({ line, cells: [] })) yield pending.take();
        if (plan.leftOut.includes(row.line)) pending.skipped++;
        else if (pending.add(row)) yield pending.take();
        next = row.line + 1;
      }
    }
    if (pending.rows > 0) yield pending.take();
  } catch (error) {
    throw notXlsx(error, plan.file);
  } finally {
    archive?.close();
  }
}

class PendingRows {
  skipped = 0;
  private lines: number[] = [];
  private bytes = 0;
  /** By the sheet's column. */
  private readonly columns = new Map<number, { index: number; texts: string[]; convert: Convert }>();

  constructor(
    private readonly plan: Plan,
    wanted: readonly number[],
    private readonly size: BatchSize,
  ) {
    for (const index of wanted) {
      this.columns.set(plan.columns[index], { index, texts: [], convert: converter(TEXT, plan.schema[index].type) });
    }
  }

  get rows(): number {
    return this.lines.length;
  }

  /** Returns whether there is a batch's worth. */
  add({ line, cells }: SheetRow): boolean {
    for (const cell of cells) {
      const column = this.columns.get(cell.column);
      if (!column || this.plan.nulls.has(cell.text)) continue;
      column.texts[this.rows] = this.spell(cell, column.index);
      this.bytes += cell.text.length;
    }
    this.lines.push(line);
    this.bytes += this.columns.size * BYTES_PER_CELL;
    return this.rows >= this.size.batchRows || this.bytes >= this.size.batchBytes;
  }

  take(): StoredBatch {
    const { rows, lines, skipped } = this;
    const columns: StoredBatch["columns"] = this.plan.schema.map(() => null);
    for (const { index, texts, convert } of this.columns.values()) {
      texts.length = rows;
      const { column, failures } = convert(columnFromValues(TEXT, texts.splice(0)));
      if (failures.length > 0) throw new RangeError(`a cell in row ${lines[failures[0].row]} ${failures[0].reason}`);
      columns[index] = column;
    }
    this.lines = [];
    this.bytes = 0;
    this.skipped = 0;
    return {
      rows,
      columns,
      skipped,
      origin: { file: this.plan.file.name, firstLine: 0, lines: Int32Array.from(lines) },
    };
  }

  /** A number among text is spelled as the locale would, or a later conversion could take 1.234 for a thousand. */
  private spell({ kind, text }: Cell, index: number): string {
    return kind === "float" && this.plan.decimalComma && this.plan.schema[index].untyped
      ? text.replace(".", ",")
      : text;
  }
}
