import { Input, Property, Text, TextColumn, Writer } from "sluiceway/sdk";
import { Template, Url } from "sluiceway/sdk/capabilities";

/** A URL with columns in its path or its query. No value can change its origin, or the path before the first. */
export class UrlPattern {
  isValid: bool = false;
  origin: string = "";
  /** What every URL's path starts with. */
  path: string = "";
  private names: string[] = [];
  private pieces: Text[] = [];
  private columns: TextColumn[] = [];
  /** How many of the columns are in the path. */
  private inPath: i32 = 0;

  constructor(property: Property<string>, input: Input) {
    const template = new Template(property.value);
    const start = template.pieces[0];
    const fixed = new Url(start);
    let problem = template.problem === "" ? fixed.problem : template.problem;
    if (template.names.length > 0 && start.length === fixed.origin.length && fixed.origin !== "") {
      problem = "A column can stand in the URL's path or query, not in its host.";
    }
    if (property.value.includes("#")) problem = "A server never sees what follows #. Write %23 for the sign itself.";
    if (problem !== "" && property.isSet) property.issue(problem, "bad-url");
    this.isValid = problem === "";
    this.origin = fixed.origin;
    const isWhole = template.names.length === 0 || start.includes("?");
    this.path = isWhole ? fixed.path : fixed.path.slice(0, fixed.path.lastIndexOf("/") + 1);
    this.pieces = template.pieces.map<Text>((piece: string) => Text.from(piece));

    for (let index = 0; index < template.names.length; index++) {
      if (this.inPath === index && !template.pieces[index].includes("?")) this.inPath++;
      const name = exactName(template.names[index], input);
      if (name === "" && input.connected)
        property.issue(`There is no column "${template.names[index]}".`, "unknown-column");
      this.names.push(name);
      this.columns.push(input.text(name));
    }
  }

  /** False when a value is missing. An empty one in the path would ask for the whole collection, so it is too. */
  write(row: i32, out: Writer): bool {
    out.write(this.pieces[0]);
    for (let index = 0; index < this.columns.length; index++) {
      const column = this.columns[index];
      if (column.isNull(row) || (index < this.inPath && column.get(row).isEmpty)) return false;
      Url.escape(column.get(row), out);
      out.write(this.pieces[index + 1]);
    }
    return true;
  }

  /** The column, if any, whose value a server may take for `..` however it is escaped. */
  climbingColumn(row: i32): string {
    for (let index = 0; index < this.inPath; index++) {
      const value = this.columns[index].get(row);
      if (!this.columns[index].isNull(row) && mayClimb(value)) return this.names[index];
    }
    return "";
  }
}

function mayClimb(value: Text): bool {
  if (value.equals(".") || value.startsWith("..") || value.includes("/..") || value.includes("\\..")) return true;
  return value.includes("%") && (value.includes("..") || value.includes("%25") || value.toLowerCase().includes("%2e"));
}

/** As for any column property: the exact name, or else the one match ignoring case and outer spaces. */
function exactName(name: string, input: Input): string {
  if (input.find(name)) return name;
  const matches: string[] = [];
  for (let index = 0; index < input.fields.length; index++) {
    const candidate = input.fields[index].name;
    if (candidate.trim().toLowerCase() === name.trim().toLowerCase()) matches.push(candidate);
  }
  return matches.length === 1 ? matches[0] : "";
}
