// Which input columns a query reads, shows to a function, and makes each result column from.
// It works on names in DuckDB's syntax tree, and wherever it cannot tell, the answer is "all".
import type { ColumnRef } from "../../step-api/columns.ts";
import { innerName } from "./messages.ts";
import { descendants, fold, groupBy, type Syntax } from "./syntax.ts";

export type NamedColumn = ColumnRef & { name: string };

/** Read columns that the query does not name. */
const UNNAMING = ["STAR", "POSITIONAL_REFERENCE", "TABLE_FUNCTION", "PIVOT", "SHOW_REF"];
/** Give values new names that are not followed here. */
const RENAMING = ["SUBQUERY", "LAMBDA", "TABLE_FUNCTION", "PIVOT", "SHOW_REF", "EXPRESSION_LIST"];
const PLAIN_STAR = /^(class|type|columns|relation_name|exclude_list)$/;

export class Lineage {
  private readonly nodes: Syntax[];
  private readonly tables: Set<string>;
  private readonly items: Syntax[];
  private readonly places: Map<string, number[]>;
  private readonly aliased: Map<string, Syntax[]>;
  /** One `select` straight from the inputs. */
  private readonly simple: boolean;

  constructor(
    readonly root: Syntax,
    readonly all: NamedColumn[],
  ) {
    this.nodes = descendants(root);
    const tables = this.nodes.filter(({ type }) => type === "BASE_TABLE");
    this.tables = new Set(tables.flatMap(({ table_name, alias }) => [table_name, alias]).map(fold));
    this.items = root.select_list ?? [];
    this.places = groupBy([...all.keys()], (at) => all[at].name);
    this.aliased = groupBy(this.items, ({ alias }) => alias);
    this.simple =
      root.type === "SELECT_NODE" &&
      !root.cte_map?.map &&
      !this.nodes.some(({ type = "", column_name_alias }) => RENAMING.includes(type) || column_name_alias);
  }

  read(): NamedColumn[] {
    return this.within([this.root]);
  }

  shownTo(functions: string[]): NamedColumn[] {
    if (!this.simple) return this.read();
    const names = functions.flatMap((name) => [name, innerName(name)]).map(fold);
    return this.within(this.nodes.filter(({ function_name }) => names.includes(fold(function_name))));
  }

  /** For each result column. */
  sources(names: string[]): NamedColumn[][] {
    const { items } = this;
    const star = items.find(({ type }) => type === "STAR");
    const expanding = descendants(items).some(
      (node) =>
        /^(unnest|unlist)$/.test(fold(node.function_name)) ||
        (node.type === "STAR" && !(node === star && this.isPlain(star))),
    );
    const surplus = names.length - items.length;
    if (!this.simple || expanding || (!star && surplus !== 0)) return names.map(() => this.all);
    const before = star ? items.indexOf(star) : items.length;
    return names.map((name, at) => {
      if (at < before || at > before + surplus) return this.within([items[at < before ? at : at - surplus]]);
      // DuckDB numbers a name that comes twice.
      const spellings = [name, name.replace(/([_:]\d+)+$/, "")].map(fold);
      const same = this.named(new Set(spellings));
      return same.length > 0 ? same : this.all;
    });
  }

  /** `*` or `table.*`, perhaps with `exclude`; not that of a struct, whose fields would pass for columns. */
  private isPlain(star: Syntax): boolean {
    const isUsual = ([key, value]: [string, unknown]): boolean => PLAIN_STAR.test(key) && value !== true;
    return Object.entries(star).every(isUsual) && (!star.relation_name || this.tables.has(fold(star.relation_name)));
  }

  private within(expressions: Syntax[]): NamedColumn[] {
    const names = new Set<string>();
    const seen = new Set(expressions);
    for (const expression of seen) {
      for (const node of descendants(expression)) {
        // In `email.upper()` the column is a part of the function's name.
        const chained = node.function_name ? (node.qualified_name?.path ?? []).slice(0, -1) : [];
        const parts = [...(node.column_names ?? []), ...(node.using_columns ?? []), ...chained].map(fold);
        const wholeRow = parts.length > 0 && this.tables.has(parts[parts.length - 1]);
        if (wholeRow || UNNAMING.includes(node.type ?? "") || node.ref_type === "NATURAL" || node.column_name_alias)
          return this.all;
        for (const part of parts) {
          names.add(part);
          for (const item of this.aliased.get(part) ?? []) seen.add(item);
        }
      }
    }
    return this.named(names);
  }

  private named(names: Set<string>): NamedColumn[] {
    const places = [...names].flatMap((name) => this.places.get(name) ?? []);
    return places.sort((a, b) => a - b).map((at) => this.all[at]);
  }
}
