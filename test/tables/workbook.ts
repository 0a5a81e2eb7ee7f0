// Workbooks made from XML, as other programs write them.
import { buffer } from "node:stream/consumers";
import { ZipFile } from "yazl";
import { save } from "./files.ts";

const FORMATS = ["General"];

/** A cell is text, a number, nothing, or its XML from the attributes on. */
export function sheetXml(rows: (string | number | null | { xml: string })[][]) {
  const lines = rows.map((cells, row) => {
    const xml = cells.map((cell, column) => {
      const start = `<x:c r="${"ABCDEFGH"[column]}${row + 1}"`;
      if (typeof cell === "string") return `${start} t="inlineStr"><x:is><x:t>${cell}</x:t></x:is></x:c>`;
      if (typeof cell === "number") return `${start}><x:v>${cell}</x:v></x:c>`;
      return cell ? `${start} ${cell.xml}</x:c>` : "";
    });
    return cells.length > 0 ? `<x:row r="${row + 1}">${xml.join("")}</x:row>` : "";
  });
  return `<x:worksheet xmlns:x="main"><x:sheetData>${lines.join("\n")}</x:sheetData></x:worksheet>`;
}

export const styled = (value: number, format: string) => {
  if (!FORMATS.includes(format)) FORMATS.push(format);
  return { xml: `s="${FORMATS.indexOf(format)}"><v>${value}</v>` };
};

export async function workbook(
  sheets: Record<string, string>,
  { strings = "", settings = "", calculation = "", compress = true } = {},
) {
  const names = Object.keys(sheets);
  const link = (id: string, type: string) => `<Relationship Id="${id}" Type="x/${type}" Target="/xl/${id}.xml"/>`;
  const state = (name: string) => (name === "Hidden" ? "hidden" : "visible");
  const list = names.map((name) => `<sheet name="${name}" state="${state(name)}" r:id="${name}"/>`);
  const links = [
    link("strings", "sharedStrings"),
    link("styles", "styles"),
    ...names.map((id) => link(id, "worksheet")),
  ];
  const codes = FORMATS.map((code, at) => `<numFmt numFmtId="${200 + at}" formatCode='${code.replace("<", "&lt;")}'/>`);
  const styles = FORMATS.map((_, at) => `<xf numFmtId="${200 + at}"/>`);
  const parts = {
    "_rels/.rels": `<Relationships>${link("book", "officeDocument")}</Relationships>`,
    "xl/book.xml": `<workbook><workbookPr ${settings}/><sheets>${list.join("")}</sheets><calcPr ${calculation}/></workbook>`,
    "xl/_rels/book.xml.rels": `<Relationships>${links.join("")}</Relationships>`,
    "xl/strings.xml": `<sst>${strings}</sst>`,
    "xl/styles.xml": `<styleSheet><numFmts>${codes.join("")}</numFmts><cellXfs>${styles.join("")}</cellXfs></styleSheet>`,
    ...Object.fromEntries(names.map((name) => [`xl/${name}.xml`, sheets[name]])),
  };
  const zip = new ZipFile();
  for (const [name, xml] of Object.entries(parts)) zip.addBuffer(Buffer.from(xml), name, { compress });
  zip.end();
  return save("book.xlsx", await buffer(zip.outputStream));
}
