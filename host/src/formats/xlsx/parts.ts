// The XML of a workbook with one sheet, but for the sheet's rows.
import { CELL_STYLES } from "../../batch/types.ts";
import { escapeText } from "./text.ts";

export const SHEET_PART = "xl/worksheets/sheet1.xml";
export const SHEET_END = "</sheetData></worksheet>";

const DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const SCHEMAS = "http://schemas.openxmlformats.org";
const MAIN = `xmlns="${SCHEMAS}/spreadsheetml/2006/main"`;
const RELATIONS = `${SCHEMAS}/officeDocument/2006/relationships`;
const CONTENT = "application/vnd.openxmlformats-";
const FIRST_CUSTOM_FORMAT = 164;
/** For the cell styles after the first, in their order. */
const FILL_COLOURS = ["DDEBF7", "C6EFCE", "FFEB9C", "FFC7CE"];

/** The header's style. */
export const BOLD = 1;

/** The style of a cell with the number format at `format`, and no fill. Each of `CELL_STYLES` adds its index. */
export function styleOf(format: number): number {
  return BOLD + 1 + format * CELL_STYLES.length;
}

/** By name, every part but the sheet. */
export function fixedParts(sheetName: string, formats: readonly string[]): [string, string][] {
  const override = (part: string, type: string): string =>
    `<Override PartName="/${part}" ContentType="${CONTENT}officedocument.spreadsheetml.${type}+xml"/>`;
  const types = [
    `<Default Extension="rels" ContentType="${CONTENT}package.relationships+xml"/>`,
    override("xl/workbook.xml", "sheet.main"),
    override(SHEET_PART, "worksheet"),
    override("xl/styles.xml", "styles"),
  ];
  const sheet = `<sheet name="${escapeText(sheetName)}" sheetId="1" r:id="worksheet"/>`;
  return Object.entries({
    "[Content_Types].xml": `<Types xmlns="${SCHEMAS}/package/2006/content-types">${types.join("")}</Types>`,
    "_rels/.rels": relations({ officeDocument: "xl/workbook.xml" }),
    "xl/workbook.xml": `<workbook ${MAIN} xmlns:r="${RELATIONS}"><sheets>${sheet}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": relations({ worksheet: "worksheets/sheet1.xml", styles: "styles.xml" }),
    "xl/styles.xml": styles(formats),
  }).map(([name, xml]) => [name, DECLARATION + xml]);
}

export function sheetStart(widths: readonly number[], frozenHeader: boolean): string {
  const pane = frozenHeader ? '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>' : "";
  const view = `<sheetViews><sheetView workbookViewId="0">${pane}</sheetView></sheetViews>`;
  const columns = widths.map((width, at) => `<col min="${at + 1}" max="${at + 1}" width="${width}" customWidth="1"/>`);
  return `${DECLARATION}<worksheet ${MAIN}>${view}<cols>${columns.join("")}</cols><sheetData>`;
}

function relations(targets: Record<string, string>): string {
  const items = Object.entries(targets).map(
    ([kind, target]) => `<Relationship Id="${kind}" Type="${RELATIONS}/${kind}" Target="${target}"/>`,
  );
  return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${items.join("")}</Relationships>`;
}

function styles(formats: readonly string[]): string {
  const list = (name: string, items: string[]): string =>
    `<${name} count="${items.length}">${items.join("")}</${name}>`;
  const style = (format: number, font: number, fill: number): string =>
    `<xf numFmtId="${format}" fontId="${font}" fillId="${fill}" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1" applyFill="1"/>`;
  const codes = formats.map((code, at) => `<numFmt numFmtId="${FIRST_CUSTOM_FORMAT + at}" formatCode="${code}"/>`);
  const fonts = ["", "<b/>"].map((bold) => `<font>${bold}<sz val="11"/><name val="Calibri"/></font>`);
  // Excel reserves the first two fills.
  const fills = [
    '<patternFill patternType="none"/>',
    '<patternFill patternType="gray125"/>',
    ...FILL_COLOURS.map((colour) => `<patternFill patternType="solid"><fgColor rgb="FF${colour}"/></patternFill>`),
  ].map((pattern) => `<fill>${pattern}</fill>`);
  const cells = formats.flatMap((_, at) =>
    CELL_STYLES.map((name, index) => style(FIRST_CUSTOM_FORMAT + at, 0, name ? index + 1 : 0)),
  );
  const lists = [
    list("numFmts", codes),
    list("fonts", fonts),
    list("fills", fills),
    list("borders", ["<border/>"]),
    list("cellStyleXfs", ['<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>']),
    list("cellXfs", [style(0, 0, 0), style(0, 1, 0), ...cells]),
    list("cellStyles", ['<cellStyle name="Normal" xfId="0" builtinId="0"/>']),
  ];
  return `<styleSheet ${MAIN}>${lists.join("")}</styleSheet>`;
}
