// Gives a parsed expression its types: finds its columns, parameters and functions, and makes every conversion explicit.
import { findColumn } from "../../batch/schema.ts";
import type { FunctionSignature } from "../../contract/documents.ts";
import type { InputField } from "../../step-api/columns.ts";
import type { StepContext } from "../../step-api/step.ts";
import { suggest } from "../../support/nearest.ts";
import { checkCount } from "../functions/define.ts";
import { FUNCTIONS } from "../functions/index.ts";
import { fieldOf, makeStruct } from "../functions/list.ts";
import { Mistake } from "../mistake.ts";
import { DEEPEST_EXPRESSION, tooDeep } from "../syntax/parser.ts";
import { QUOTE_TEXT } from "../syntax/tokens.ts";
import type { Syntax } from "../syntax/tree.ts";
import { cast, coerce } from "./convert.ts";
import { numberLiteral } from "./literals.ts";
import { BOOL, constant, type Node, NULL, NUMBER, TEXT } from "./node.ts";
import { OPERATORS } from "./operators.ts";
import { spellingOf } from "./spelling.ts";

/** For functions that people look for and that are left out on purpose. */
const ADVICE: [RegExp, string][] = [
  [/^(sum|count|min|max|avg)$/, "An expression sees one row: use `aggregate`, or `least` and `greatest`."],
  [/^(now|today|random|uuid|current_\w+)$/, "A run must give the same result when it is repeated: pass a parameter."],
];

/** What names mean in the expressions of one step. */
export class Binder {
  /** The columns that earlier expressions have set, which hide the input's. */
  readonly made = new Map<string, Node>();
  /** The parser uses the subject of a `case` once for each branch. */
  private readonly bound = new Map<Syntax, Node>();
  private readonly names: string[] = [];

  constructor(
    private readonly fields: readonly InputField[],
    private readonly params: StepContext["params"],
    private readonly functions: readonly FunctionSignature[],
  ) {}

  bind(tree: Syntax, depth = 0): Node {
    if (depth > DEEPEST_EXPRESSION) throw tooDeep(tree.at);
    try {
      const node = this.bound.get(tree) ?? {
        ...this.meaning(tree, (child) => this.bind(child, depth + 1)),
        at: tree.at,
      };
      this.bound.set(tree, node);
      return node;
    } catch (error) {
      if (error instanceof Mistake) error.at ??= tree.at;
      throw error;
    }
  }

  /** The columns that have been named since the last call. */
  takeNames(): string[] {
    return this.names.splice(0);
  }

  private meaning(tree: Syntax, bind: (child: Syntax) => Node): Node {
    switch (tree.kind) {
      case "null":
        return NULL;
      case "bool":
        return constant(BOOL, tree.value ? "1" : "0");
      case "number":
        return numberLiteral(tree.text);
      case "text":
        return constant(TEXT, tree.text.toWellFormed());
      case "parameter":
        return this.parameter(tree.text);
      case "name":
        return this.column(tree.path);
      case "field":
        return fieldOf(bind(tree.of), tree.name);
      case "struct":
        return makeStruct(tree.names, tree.args.map(bind));
      case "cast":
        return cast(bind(tree.of), tree.to, tree.lenient);
      case "operator":
        return OPERATORS[tree.name](tree.args.map(bind));
      case "call":
        return this.function(tree.name)(tree.args.map(bind));
    }
  }

  private parameter(name: string): Node {
    if (!Object.hasOwn(this.params, name)) {
      const known = Object.keys(this.params);
      const hyphenated = known.find((other) => other.startsWith(`${name}-`));
      const hint = hyphenated
        ? `Write $"${hyphenated}".`
        : known.length > 0
          ? suggest(name, known)
          : 'Declare it under "params".';
      throw new Mistake(`the pipeline has no parameter "${name}". ${hint}`, undefined, "unknown-param");
    }
    const { type, text } = this.params[name];
    if (type === "boolean") return constant(BOOL, text === "true" ? "1" : "0");
    return type === "number" || type === "integer" ? numberLiteral(text) : constant(TEXT, text);
  }

  /** The longest start of the path that names a column. A struct's other fields then stay out of the sandbox. */
  private column(path: string[]): Node {
    const made = [...this.made].map(([name]) => ({ name, type: TEXT }));
    const visible = [...this.fields.filter(({ name }) => !this.made.has(name)), ...made];
    let problem = "";
    for (let length = Math.min(path.length, DEEPEST_EXPRESSION); length > 0; length--) {
      const found = findColumn(visible, path.slice(0, length).join("."));
      if ("error" in found) {
        problem ||= found.error;
        continue;
      }
      const { name, field } = found;
      this.names.push(name);
      const earlier = this.made.get(name);
      if (field.type.kind === "file") throw new Mistake(`column "${name}" holds files, which expressions cannot read.`);
      const spelling = (visible[found.path[0]] as InputField).spelling ?? {};
      const node: Node = earlier
        ? {
            op: "made",
            type: earlier.type,
            args: [],
            value: name,
            untyped: earlier.untyped,
            spelling: spellingOf(earlier),
          }
        : {
            op: "column",
            type: field.type,
            args: [],
            value: name,
            untyped: field.untyped ? spelling : undefined,
            spelling,
          };
      return path.slice(length).reduce(fieldOf, field.numeric ? coerce(node, NUMBER) : node);
    }
    const advice = problem.includes("Did you mean") && path.join("").length > 3 ? "" : ` ${QUOTE_TEXT}`;
    throw new Mistake(problem + advice, undefined, "unknown-column");
  }

  /** A plugin's function hides a built-in one, so that a new built-in never changes a pipeline. */
  private function(name: string): (args: Node[]) => Node {
    const index = this.functions.findIndex((signature) => signature.name.toLowerCase() === name);
    if (index >= 0) return (args) => ({ ...callPlugin(this.functions[index], args), value: index });
    const builtIn = FUNCTIONS.get(name);
    if (builtIn) return (args) => builtIn.bind(checkCount(builtIn.usage, args));
    const known = [...this.functions.map((signature) => signature.name), ...FUNCTIONS.keys()];
    const hint = ADVICE.find(([names]) => names.test(name))?.[1] ?? suggest(name, known);
    throw new Mistake(`there is no function "${name}". ${hint}`, undefined, "unknown-function");
  }
}

function callPlugin({ name, aggregate, arguments: types, returns }: FunctionSignature, args: Node[]): Node {
  if (aggregate) throw new Mistake(`"${name}" works on groups of rows. Use it in an \`aggregate\` step.`);
  checkCount(`${name}(${types.map(({ kind }) => kind).join(", ")})`, args);
  return { op: "call", type: returns, args: args.map((arg, index) => coerce(arg, types[index])) };
}
