import { Mistake } from "../mistake.ts";

export interface Token {
  /** A `name` was in double quotes, so it is never a keyword. */
  kind: "word" | "name" | "text" | "number" | "parameter" | "symbol" | "end";
  /** Without its quotes or `$`. */
  text: string;
  at: number;
}

const SPACE = /\s+|--[^\n]*|\/\*[\s\S]*?\*\//y;
const NUMBER = /(?:\d+(?:_\d+)*(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?/iy;
/** A date or a code such as 007 whose quotes were forgotten, or taken off by YAML. */
const BARE_TEXT = /\d{4}([-/])\d\d?\1\d|\d\d?([-/])\d\d?\2\d{4}\b|0\d/y;
const WORD = /[\p{L}_][\p{L}\p{N}\p{M}_]*/uy;
const SYMBOL = /->>|->|::|\|\||<>|!=|==|<=|>=|\/\/|\*\*|!~|[-+*/%^=<>~()[\]{},.:]/y;

export const QUOTE_TEXT = `Put a text in single quotes, and one that is the whole expression in two pairs: "'n/a'".`;

const ADVICE: Record<string, string> = {
  "&": "Write `and`.",
  "|": "Write `or`, or `||` to join texts.",
  "!": "Write `not`.",
  "?": "Write `case when … then … else … end`.",
  "`": "Put a column's name in double quotes.",
  "‘": "Put text in straight single quotes.",
  "“": "Put text in straight single quotes, and a column's name in straight double quotes.",
};

/** The last token is always `end`. */
export function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  let at = 0;
  const take = (pattern: RegExp): string | undefined => {
    pattern.lastIndex = at;
    const found = pattern.exec(source)?.[0];
    at += found?.length ?? 0;
    return found;
  };
  const quoted = (): string => {
    const quote = source[at];
    let end = source.indexOf(quote, at + 1);
    while (end >= 0 && source[end + 1] === quote) end = source.indexOf(quote, end + 2);
    if (end < 0) throw new Mistake(`this ${quote} is never closed. Inside quotes, write it twice.`, at);
    const text = source.slice(at + 1, end).replaceAll(quote + quote, quote);
    at = end + 1;
    return text;
  };
  const next = (): Omit<Token, "at"> => {
    const first = source[at];
    if (first === "'" || first === '"') return { kind: first === "'" ? "text" : "name", text: quoted() };
    if (first === "$") {
      at++;
      const name = source[at] === '"' ? quoted() : take(WORD);
      if (name === undefined) throw new Mistake("`$` needs the name of a parameter after it.", at - 1);
      return { kind: "parameter", text: name };
    }
    if (source.startsWith("/*", at)) throw new Mistake("this comment is never closed.", at);
    const start = at;
    if (take(BARE_TEXT))
      throw new Mistake(`this looks like a date or a code, but would be read as a number. ${QUOTE_TEXT}`, start);
    const number = take(NUMBER);
    if (number && take(WORD)) throw new Mistake("a name that starts with a digit goes in double quotes.", start);
    if (number) return { kind: "number", text: number.replaceAll("_", "") };
    const word = take(WORD);
    const text = word ?? take(SYMBOL);
    if (text) return { kind: word ? "word" : "symbol", text };
    const character = String.fromCodePoint(source.codePointAt(at) ?? 0);
    throw new Mistake(`"${character}" has no meaning here. ${ADVICE[character] ?? ""}`.trimEnd(), at);
  };
  while (at < source.length) if (!take(SPACE)) tokens.push({ at, ...next() });
  return [...tokens, { kind: "end", text: "", at: source.trimEnd().length }];
}

/** A position in the tokens of one expression. */
export class Tokens {
  private index = 0;

  constructor(private readonly tokens: Token[]) {}

  peek(ahead = 0): Token {
    return this.tokens[Math.min(this.index + ahead, this.tokens.length - 1)];
  }

  /** A token as the grammar spells it: a symbol, or a word in lower case. Empty for the other kinds. */
  spelling(ahead = 0): string {
    const { kind, text } = this.peek(ahead);
    return kind === "word" || kind === "symbol" ? text.toLowerCase() : "";
  }

  next(): Token {
    const token = this.peek();
    this.index++;
    return token;
  }

  sees(...spellings: string[]): boolean {
    return spellings.every((spelling, ahead) => this.spelling(ahead) === spelling);
  }

  /** Moves past these words or symbols, if they come next. */
  skip(...spellings: string[]): boolean {
    const found = this.sees(...spellings);
    if (found) this.index += spellings.length;
    return found;
  }

  expect(spelling: string): void {
    if (!this.skip(spelling)) throw this.unexpected(`\`${spelling}\``);
  }

  /** Items with commas between them, up to and past `close`. */
  list<Item>(close: string, item: () => Item): Item[] {
    const items: Item[] = [];
    while (!this.skip(close)) {
      items.push(item());
      if (!this.skip(",") && !this.sees(close)) throw this.unexpected(`\`,\` or \`${close}\``);
    }
    return items;
  }

  unexpected(wanted: string, advice = ""): Mistake {
    const { kind, text, at } = this.peek();
    const found = kind === "end" ? "the expression ends" : `found \`${text.slice(0, 40)}\``;
    return new Mistake(`expected ${wanted}, but ${found}. ${advice}`.trimEnd(), at);
  }
}
