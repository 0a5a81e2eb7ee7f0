// The language of a step's `if`. Parameters are tokens of their own, so their values are never parsed.
//
//   either     = both { "or" both }
//   both       = negation { "and" negation }
//   negation   = "not" negation | "(" either ")" | operand [ comparator operand ]
//   operand    = number | quoted text | true | false | null | ${param} | step.fact
import { compareNumbers, plainNumber } from "../../step-api/properties/number.ts";
import { SluicewayError, usageError } from "../../support/errors.ts";
import type { Path } from "../../support/yaml.ts";
import type { Condition } from "../definition.ts";
import type { Report } from "./keys.ts";
import type { Params } from "./params.ts";

const MOST_TOKENS = 500;

const COMPARATORS = new Map<string | undefined, (order: number) => boolean>([
  ["==", (order) => order === 0],
  ["!=", (order) => order !== 0],
  ["<", (order) => order < 0],
  ["<=", (order) => order <= 0],
  [">", (order) => order > 0],
  [">=", (order) => order >= 0],
]);

type Facts = Parameters<Condition["holds"]>[0];
type Operand = { type: "number" | "text" | "boolean" | "null"; text: string };

/** Gives undefined, after reporting why, when the condition cannot be used. */
export function readCondition(source: string, path: Path, params: Params, report: Report): Condition | undefined {
  try {
    const parser = new Parser(
      source.match(/\$\{[^{}]*\}|"[^"]*"|'[^']*'|[<>=!]=|[\p{L}\p{N}_.+-]+|\S/gu) ?? [],
      params,
      path,
    );
    const holds = parser.whole();
    return parser.complete ? { steps: [...parser.steps], holds } : undefined;
  } catch (error) {
    if (!(error instanceof SluicewayError)) throw error;
    report(path, error.code, error.message);
    return undefined;
  }
}

class Parser {
  readonly steps = new Set<string>();
  /** Every parameter in it has a value. */
  complete = true;
  private position = 0;

  constructor(
    private readonly tokens: string[],
    private readonly params: Params,
    private readonly path: Path,
  ) {}

  whole(): Condition["holds"] {
    if (this.tokens.length > MOST_TOKENS) {
      throw usageError("bad-condition", `A condition may have ${MOST_TOKENS} words at most.`);
    }
    const test = this.either();
    if (this.position < this.tokens.length) this.expected('"and", "or" or one of == != < <= > >=');
    return test;
  }

  private either(): Condition["holds"] {
    const tests = [this.both()];
    while (this.take("or")) tests.push(this.both());
    return (facts) => tests.some((test) => test(facts));
  }

  private both(): Condition["holds"] {
    const tests = [this.negation()];
    while (this.take("and")) tests.push(this.negation());
    return (facts) => tests.every((test) => test(facts));
  }

  private negation(): Condition["holds"] {
    if (this.take("not")) {
      const test = this.negation();
      return (facts) => !test(facts);
    }
    if (this.take("(")) {
      const test = this.either();
      return this.take(")") ? test : this.expected('")"');
    }
    const left = this.operand();
    const comparator = this.tokens[this.position];
    const accepts = COMPARATORS.get(comparator);
    if (!accepts) return (facts) => isTrue(left(facts));
    this.position++;
    const right = this.operand();
    return (facts) => accepts(compare(left(facts), right(facts), comparator !== "==" && comparator !== "!="));
  }

  private operand(): (facts: Facts) => Operand {
    const token = this.tokens[this.position] ?? "";
    const constant = this.constant(token);
    const [, step, name] = /^([\p{L}_][^.]*)\.(.+)$/u.exec(token) ?? [];
    if (!constant && !step) this.expected("a number, quoted text, a parameter or a fact such as rides.rows");
    this.position++;
    if (constant) return () => constant;
    this.steps.add(step);
    return (facts) => operandOf(facts(step, name));
  }

  private constant(token: string): Operand | undefined {
    if (token === "true" || token === "false") return { type: "boolean", text: token };
    if (token === "null") return { type: "null", text: "" };
    if (plainNumber(token) !== undefined) return { type: "number", text: token };
    if (/^["']./s.test(token)) {
      const text = this.params.fillText(token.slice(1, -1), this.path);
      this.complete &&= text !== undefined;
      return { type: "text", text: text ?? "" };
    }
    if (!token.startsWith("${")) return undefined;
    const param = this.params.get(token.slice(2, -1).trim(), this.path);
    this.complete &&= param !== undefined;
    const { type = "text", text = "" } = param ?? {};
    return { type: type === "integer" ? "number" : type === "path" ? "text" : type, text };
  }

  private take(word: string): boolean {
    const found = this.tokens[this.position] === word;
    if (found) this.position++;
    return found;
  }

  private expected(what: string): never {
    const token = this.tokens[this.position];
    const found = token === undefined ? "ends" : `has "${token}"`;
    throw usageError("bad-condition", `The condition ${found} where it needs ${what}.`);
  }
}

function operandOf(fact: unknown): Operand {
  if (fact === null || fact === undefined) return { type: "null", text: "" };
  if (typeof fact === "number" || typeof fact === "bigint") return { type: "number", text: String(fact) };
  return { type: typeof fact === "boolean" ? "boolean" : "text", text: String(fact) };
}

function isTrue({ text }: Operand): boolean {
  return text !== "" && text !== "false" && compareNumbers(plainNumber(text) ?? "1", "0") !== 0;
}

/** The sign of `a - b`, or NaN when they have no order. Two texts are equal only letter for letter. */
function compare(a: Operand, b: Operand, ordering: boolean): number {
  if (a.type === "null" || b.type === "null") return a.type === b.type && !ordering ? 0 : Number.NaN;
  const [left, right] = [plainNumber(a.text), plainNumber(b.text)];
  const wantsNumbers = a.type === "number" || b.type === "number";
  if (left && right && (ordering || wantsNumbers)) return compareNumbers(left, right);
  if (wantsNumbers) return Number.NaN;
  return a.text < b.text ? -1 : Number(a.text > b.text);
}
