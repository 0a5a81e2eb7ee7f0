// A sink that follows the step's writer options: it writes the SQL that would load the rows.
import { Batch, Field, Input, plugin, Sink, sink, Text, TextColumn, Writer } from "sluiceway/sdk";
import { File } from "sluiceway/sdk/capabilities";

plugin({ name: "sql-script", version: "1.0.0", description: "Writes rows as a script for PostgreSQL." });

const step = sink<SqlScript>();
const folder = step.text("folder", "Where TABLE.sql goes.").default("./out");

class SqlScript extends Sink {
  names: string[] = step.input.fields.map<string>((field: Field) => field.name);
  columns: TextColumn[] = this.names.map<TextColumn>((name: string) => step.input.text(name));
  table: string = step.writer.table === "" ? step.id : step.writer.table;
  onConflict: string = "";
  file: File | null = null;

  constructor() {
    super();
    step.requests.write(folder.value, "Writes the script.");
    const writer = step.writer;
    if (writer.partitionBy.length > 0) step.issue("A script cannot be partitioned. Leave out `partition-by`.");
    if (writer.mode === "upsert") {
      if (writer.primaryKey.length === 0) step.issue("To upsert, give `primary-key` under `writer`.");
      const updated = writer.updateFields.length > 0 ? writer.updateFields : this.names;
      const changes = updated.map<string>((name: string) => `${quoted(name)} = excluded.${quoted(name)}`);
      this.onConflict = ` on conflict (${listed(writer.primaryKey)}) do update set ${changes.join(", ")}`;
    }
  }

  open(): void {
    const writer = step.writer;
    const parts = this.names.map<string>((name: string) => `${quoted(name)} text`);
    if (writer.primaryKey.length > 0) parts.push(`primary key (${listed(writer.primaryKey)})`);
    if (writer.unique.length > 0) parts.push(`unique (${listed(writer.unique)})`);
    const file = File.create(`${folder.value}/${this.table}.sql`);
    if (writer.mode === "overwrite") file.write(`drop table if exists ${quoted(this.table)};\n`);
    const guard = writer.mode === "create" ? "" : "if not exists ";
    this.file = file.write(`create table ${guard}${quoted(this.table)} (${parts.join(", ")});\n`);
  }

  write(batch: Batch, _input: Input): void {
    const start = Text.from(`insert into ${quoted(this.table)} (${listed(this.names)}) values (`);
    const out = new Writer();
    for (let row = 0; row < batch.rows; row++) {
      out.write(start);
      for (let index = 0; index < this.columns.length; index++) {
        if (index > 0) out.write(", ");
        const column = this.columns[index];
        out.write(column.isNull(row) ? "null" : `'${column.get(row).toString().replaceAll("'", "''")}'`);
      }
      out.write(")").write(this.onConflict).write(";\n");
    }
    (<File>this.file).write(out.toText());
  }

  finish(): void {
    (<File>this.file).close();
  }
}

function quoted(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

function listed(names: string[]): string {
  return names.map<string>((name: string) => quoted(name)).join(", ");
}
