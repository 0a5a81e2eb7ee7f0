// Reads SQL's scalar expressions by precedence climbing. Special forms become plain calls and operators.
import { Mistake } from "../mistake.ts";
import { Tokens, tokenize } from "./tokens.ts";
import type { Syntax } from "./tree.ts";
import { readType } from "./type-names.ts";

export const LONGEST_EXPRESSION = 1_000_000;
export const DEEPEST_EXPRESSION = 400;

/** How tightly operators bind, as in DuckDB and PostgreSQL. */
const [OR, AND, NOT, IS, COMPARISON, RANGE, OTHER, SUM, PRODUCT, POWER, ZONE, SIGN, SUFFIX] = Array(13).keys();
const LEVELS = new Map(
  Object.entries({
    or: OR,
    and: AND,
    "is isnull notnull": IS,
    "= == <> != < <= > >=": COMPARISON,
    "between in like ilike similar not": RANGE,
    "|| -> ->> ~ !~": OTHER,
    "+ -": SUM,
    "* / // %": PRODUCT,
    "^ **": POWER,
    at: ZONE,
    ":: [ .": SUFFIX,
  }).flatMap(([spellings, level]) => spellings.split(" ").map((spelling) => [spelling, level])),
);
const SYNONYMS: Record<string, string> = { "==": "=", "!=": "<>", "**": "^" };
const RESERVED = new Set("and or as when then else end in is like ilike select".split(" "));
const TYPED_LITERALS = new Set(["date", "time", "timestamp", "timestamptz", "json"]);
const INTERVAL_UNIT = /^(year|quarter|month|week|day|hour|minute|second|millisecond|microsecond)s?$/;

export function parse(source: string): Syntax {
  if (source.length > LONGEST_EXPRESSION)
    throw new Mistake(`an expression may have ${LONGEST_EXPRESSION} characters at most.`, 0);
  const tokens = new Tokens(tokenize(source));
  const tree = new Parser(tokens).expression();
  if (tokens.peek().kind === "end") return tree;
  const advice = tree.kind === "name" ? "Put text in single quotes, and a name with spaces in double quotes." : "";
  throw tokens.unexpected("an operator", advice);
}

export function tooDeep(at: number): Mistake {
  return new Mistake(`an expression may nest ${DEEPEST_EXPRESSION} deep at most.`, at);
}

const operator = (name: string, at: number, ...args: Syntax[]): Syntax => ({ kind: "operator", name, args, at });
const call = (name: string, at: number, ...args: Syntax[]): Syntax => ({ kind: "call", name, args, at });

class Parser {
  private depth = 0;

  constructor(private readonly tokens: Tokens) {}

  /** Takes only the operators that bind at least as tightly as `least`. */
  expression(least = OR): Syntax {
    if (++this.depth > DEEPEST_EXPRESSION) throw tooDeep(this.tokens.peek().at);
    let left = this.operand();
    for (let last = -1; ; ) {
      const level = LEVELS.get(this.tokens.spelling()) ?? -1;
      if (level < least) break;
      if (level === COMPARISON && last === COMPARISON)
        throw new Mistake("comparisons do not chain. Join them with `and`, or use `between`.", this.tokens.peek().at);
      left = this.infix(left, level);
      last = level;
    }
    this.depth--;
    return left;
  }

  private infix(left: Syntax, level: number): Syntax {
    const { tokens } = this;
    const { at } = tokens.peek();
    if (level === IS) return this.test(left, at);
    if (level === RANGE) return tokens.skip("not") ? operator("not", at, this.range(left, at)) : this.range(left, at);
    if (level === SUFFIX) return this.suffix(left, at);
    const name = tokens.spelling();
    tokens.next();
    if (level === ZONE) {
      tokens.expect("time");
      tokens.expect("zone");
      return call("timezone", at, this.expression(level + 1), left);
    }
    const args = [left, this.expression(level + 1)];
    // One node for a whole chain, so that a long one is not deep.
    while (level <= AND && tokens.skip(name)) args.push(this.expression(level + 1));
    if (name === "!~") return operator("not", at, operator("~", at, ...args));
    return { kind: "operator", name: SYNONYMS[name] ?? name, args, at };
  }

  private test(left: Syntax, at: number): Syntax {
    const { tokens } = this;
    const isNull = operator("is null", at, left);
    if (tokens.skip("isnull")) return isNull;
    if (tokens.skip("notnull")) return operator("not", at, isNull);
    tokens.next();
    const negated = tokens.skip("not");
    let test: Syntax;
    if (tokens.skip("null") || tokens.skip("unknown")) test = isNull;
    else if (tokens.skip("true")) test = operator("is true", at, left);
    else if (tokens.skip("false")) test = operator("is true", at, operator("not", at, left));
    else if (tokens.skip("distinct", "from")) test = operator("is distinct from", at, left, this.expression(IS + 1));
    else throw tokens.unexpected("`null`, `true`, `false` or `distinct from`", "To compare values, write `=`.");
    return negated ? operator("not", at, test) : test;
  }

  private range(left: Syntax, at: number): Syntax {
    const { tokens } = this;
    const next = (): Syntax => this.expression(RANGE + 1);
    if (tokens.skip("between")) {
      const low = next();
      tokens.expect("and");
      return operator("between", at, left, low, next());
    }
    if (tokens.skip("in", "(")) return { kind: "operator", name: "in", args: [left, ...this.values(")")], at };
    if (tokens.skip("in")) return call("contains", at, next(), left);
    if (tokens.skip("similar", "to")) return call("regexp_full_match", at, left, next());
    const name = tokens.spelling();
    if (!tokens.skip("like") && !tokens.skip("ilike")) throw tokens.unexpected("`in`, `like` or `between`");
    return operator(name, at, left, next(), ...(tokens.skip("escape") ? [next()] : []));
  }

  private suffix(of: Syntax, at: number): Syntax {
    const { tokens } = this;
    if (tokens.skip("::")) return { kind: "cast", of, to: readType(tokens), lenient: false, at };
    if (tokens.skip(".")) {
      const { at } = tokens.peek();
      const name = this.name();
      if (tokens.skip("(")) return { kind: "call", name: name.toLowerCase(), args: [of, ...this.values(")")], at };
      return of.kind === "name" ? { ...of, path: [...of.path, name] } : { kind: "field", of, name, at };
    }
    tokens.next();
    const bound = (text: string, end: string): Syntax =>
      tokens.sees(end) ? { kind: "number", text, at } : this.expression();
    const first = bound("1", ":");
    const tree = tokens.skip(":") ? operator("[:]", at, of, first, bound("-1", "]")) : operator("[]", at, of, first);
    tokens.expect("]");
    return tree;
  }

  private operand(): Syntax {
    const { tokens } = this;
    const { kind, text, at } = tokens.peek();
    if (kind === "number" || kind === "text" || kind === "parameter") {
      tokens.next();
      return { kind, text, at };
    }
    if (tokens.skip("(")) return this.closed(this.expression());
    if (tokens.skip("[")) return { kind: "call", name: "list_value", args: this.values("]"), at };
    if (tokens.skip("{")) return this.struct(at);
    if (tokens.skip("not")) return operator("not", at, this.expression(NOT));
    if (tokens.skip("+")) return operator("unary +", at, this.expression(SIGN));
    if (tokens.skip("-")) {
      const of = this.expression(SIGN);
      const isLiteral = of.kind === "number" && !of.text.startsWith("-");
      return isLiteral ? { kind: "number", text: `-${of.text}`, at } : operator("unary -", at, of);
    }
    if (tokens.skip("null")) return { kind: "null", at };
    if (tokens.skip("true") || tokens.skip("false")) return { kind: "bool", value: /^t/i.test(text), at };
    if (tokens.skip("case")) return this.case(at);
    const word = tokens.spelling();
    const after = tokens.peek(1).kind;
    if (
      word === "interval" &&
      (after === "text" || after === "number" || after === "parameter" || tokens.sees(word, "("))
    )
      return this.interval(at);
    if (TYPED_LITERALS.has(word) && after === "text")
      return { kind: "cast", to: readType(tokens), of: this.operand(), lenient: false, at };
    if (RESERVED.has(word)) throw tokens.unexpected("a value", `If it is a column, write "${text}" in double quotes.`);
    if (kind !== "word" && kind !== "name") throw tokens.unexpected("a value");
    tokens.next();
    return tokens.skip("(") ? this.call(text.toLowerCase(), at) : { kind: "name", path: [text], at };
  }

  /** After the opening bracket. A few functions have words between their arguments. */
  private call(name: string, at: number): Syntax {
    const { tokens } = this;
    if (name === "cast" || name === "try_cast") {
      const of = this.expression();
      tokens.expect("as");
      return this.closed({ kind: "cast", of, to: readType(tokens), lenient: name === "try_cast", at });
    }
    if (name === "extract") {
      const part: Syntax = { ...tokens.next(), kind: "text" };
      tokens.expect("from");
      return this.closed(call("date_part", at, part, this.expression()));
    }
    if (tokens.skip(")")) return call(name, at);
    const side = name === "trim" ? ["both", "leading", "trailing"].findIndex((word) => tokens.skip(word)) : -1;
    const trim = ["trim", "ltrim", "rtrim"][Math.max(side, 0)];
    if (side >= 0 && tokens.skip("from")) return this.closed(call(trim, at, this.expression()));
    const first = this.expression(name === "position" ? RANGE + 1 : OR);
    if (name === "position" && tokens.skip("in")) return this.closed(call("strpos", at, this.expression(), first));
    if (name === "trim" && tokens.skip("from")) return this.closed(call(trim, at, this.expression(), first));
    if (name === "substring" && tokens.skip("from"))
      return this.closed(call(name, at, first, this.expression(), ...(tokens.skip("for") ? [this.expression()] : [])));
    if (!tokens.skip(",") && !tokens.sees(")")) throw tokens.unexpected("`,` or `)`");
    return { kind: "call", name: side >= 0 ? trim : name, args: [first, ...this.values(")")], at };
  }

  /** Its arguments are each condition and its value, then the value for all other rows. */
  private case(at: number): Syntax {
    const { tokens } = this;
    const subject = tokens.sees("when") ? undefined : this.expression();
    const args: Syntax[] = [];
    do {
      tokens.expect("when");
      const test = this.expression();
      tokens.expect("then");
      args.push(subject ? operator("=", test.at, subject, test) : test, this.expression());
    } while (tokens.sees("when"));
    args.push(tokens.skip("else") ? this.expression() : { kind: "null", at });
    tokens.expect("end");
    return { kind: "operator", name: "case", args, at };
  }

  private interval(at: number): Syntax {
    const { tokens } = this;
    tokens.next();
    const of = this.operand();
    const unit = INTERVAL_UNIT.exec(tokens.spelling())?.[1];
    if (!unit && of.kind === "number") throw tokens.unexpected("a unit such as `day`");
    if (!unit) return { kind: "cast", of, to: { kind: "interval" }, lenient: false, at };
    return operator("interval", at, of, { kind: "text", text: unit, at: tokens.next().at });
  }

  private struct(at: number): Syntax {
    const { tokens } = this;
    const names: string[] = [];
    const args = tokens.list("}", () => {
      names.push(tokens.peek().kind === "text" ? tokens.next().text : this.name());
      tokens.expect(":");
      return this.expression();
    });
    return { kind: "struct", names, args, at };
  }

  private name(): string {
    const { kind } = this.tokens.peek();
    if (kind !== "word" && kind !== "name") throw this.tokens.unexpected("a name");
    return this.tokens.next().text;
  }

  private values(close: string): Syntax[] {
    return this.tokens.list(close, () => this.expression());
  }

  private closed(tree: Syntax): Syntax {
    this.tokens.expect(")");
    return tree;
  }
}
