// What a workbook's sheets share: their names, the strings, and what each cell style means.
import { posix } from "node:path";
import { type Archive, type Attributes, localName } from "./archive.ts";
import { builtInFormat, type NumberFormat, readFormat } from "./number-format.ts";
import { TextRuns } from "./text.ts";

export interface Workbook {
  sheets: { name: string; part: string; hidden: boolean }[];
  strings: string[];
  /** By a cell's style. */
  formats: NumberFormat[];
  /** Dates count from 1904, as on old Macs. */
  from1904: boolean;
  /** Its writer did not work out the formulas, and asks the spreadsheet to. */
  uncalculated: boolean;
}

interface Relation {
  id: string;
  /** The last part of its type, such as `worksheet`. */
  kind: string;
  part: string;
}

export async function readWorkbook(archive: Archive): Promise<Workbook> {
  const main = (await relationsOf(archive, "")).find(({ kind }) => kind === "officeDocument")?.part;
  if (!main?.endsWith(".xml")) throw new RangeError("it has no workbook in XML");
  const relations = await relationsOf(archive, main);
  const sheetParts = new Map(relations.filter(({ kind }) => kind === "worksheet").map(({ id, part }) => [id, part]));
  const workbook: Workbook = { sheets: [], strings: [], formats: [], from1904: false, uncalculated: false };
  await archive.load(main, {
    open(name, attributes) {
      if (name === "workbookPr" && attributes.date1904) workbook.from1904 = /^(1|true)$/.test(attributes.date1904);
      if (name === "calcPr") workbook.uncalculated = /^(1|true)$/.test(attributes.fullCalcOnLoad ?? "");
      const part = name === "sheet" && sheetParts.get(relationId(attributes));
      if (part)
        workbook.sheets.push({ name: attributes.name ?? "", part, hidden: /hidden/i.test(attributes.state ?? "") });
    },
  });
  if (workbook.sheets.length === 0) throw new RangeError("it has no sheets");
  for (const { kind, part } of relations) {
    if (kind === "sharedStrings") workbook.strings = await readStrings(archive, part);
    if (kind === "styles") workbook.formats = await readFormats(archive, part);
  }
  return workbook;
}

function relationId(attributes: Attributes): string {
  return Object.entries(attributes).find(([name]) => localName(name) === "id")?.[1] ?? "";
}

async function relationsOf(archive: Archive, part: string): Promise<Relation[]> {
  const folder = posix.dirname(part);
  const relations: Relation[] = [];
  await archive.load(posix.join(folder, "_rels", `${posix.basename(part)}.rels`), {
    open(name, { Id: id = "", Type: type = "", Target: target = "" }) {
      if (name !== "Relationship") return;
      relations.push({ id, kind: posix.basename(type), part: posix.resolve("/", folder, target).slice(1) });
    },
  });
  return relations;
}

async function readStrings(archive: Archive, part: string): Promise<string[]> {
  const strings: string[] = [];
  const runs = new TextRuns();
  await archive.load(part, {
    open: (name) => runs.open(name),
    text: (text) => runs.text(text),
    close: (name) => (name === "si" ? strings.push(runs.take()) : runs.close(name)),
  });
  return strings;
}

async function readFormats(archive: Archive, part: string): Promise<NumberFormat[]> {
  const custom = new Map<number, NumberFormat>();
  const formats: NumberFormat[] = [];
  let list = "";
  await archive.load(part, {
    open(name, { numFmtId, formatCode = "" }) {
      const id = Number(numFmtId ?? 0);
      if (name === "numFmts" || name === "cellXfs") list = name;
      else if (name === "numFmt" && list === "numFmts") custom.set(id, readFormat(formatCode));
      else if (name === "xf" && list === "cellXfs") formats.push(custom.get(id) ?? builtInFormat(id));
    },
    close(name) {
      if (name === list) list = "";
    },
  });
  return formats;
}
