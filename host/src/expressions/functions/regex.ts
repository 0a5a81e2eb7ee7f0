import { Mistake } from "../mistake.ts";
import { coerce } from "../typing/convert.ts";
import { apply, BOOL, constant, INT, integer, listOf, type Node, TEXT, textOf } from "../typing/node.ts";
import type { Bind, Definition } from "./define.ts";

export const matches: Bind = ([text, pattern, options]) =>
  apply("regexp_matches", BOOL, coerce(text, TEXT), regex(pattern, options));

export const REGEX: Definition[] = [
  {
    usage: "regexp_matches(text, pattern[, options])",
    help: "Whether the pattern matches anywhere in the text. Also written `text ~ pattern`.",
    example: ["regexp_matches('ride 17', '\\d+')", "true"],
    bind: matches,
  },
  {
    usage: "regexp_full_match(text, pattern[, options])",
    help: "Whether the pattern matches all of the text. Also written `text similar to pattern`.",
    example: ["regexp_full_match('ride 17', '\\d+')", "false"],
    bind: ([text, pattern, options]) => apply("regexp_full_match", BOOL, coerce(text, TEXT), regex(pattern, options)),
  },
  {
    usage: "regexp_extract(text, pattern[, group, options])",
    help: "The first match, or a group of it. Empty if there is none.",
    example: ["regexp_extract('ride 17', '(\\w+) (\\d+)', 2)", "17"],
    bind: extract("regexp_extract", TEXT),
  },
  {
    usage: "regexp_extract_all(text, pattern[, group, options])",
    help: "The list of all matches, or of a group of each.",
    example: ["regexp_extract_all('1 and 22', '\\d+')", '["1","22"]'],
    bind: extract("regexp_extract_all", listOf(TEXT)),
  },
  {
    usage: "regexp_replace(text, pattern, replacement[, options])",
    help: "With the first match replaced, or with option `g` every match. In the replacement `\\1` is a group, and `\\0` the match.",
    example: ["regexp_replace('(555) 01-23', '\\D', '', 'g')", "5550123"],
    bind: ([text, pattern, given, options]) => {
      const replacement = coerce(given, TEXT);
      const every = options && textOf(options, "the options").includes("g");
      const compiled = regex(pattern, options, "g");
      // The evaluator checks a constant replacement against the pattern before the run.
      if (replacement.op === "constant" && replacement.value !== null) compiled.args.push(replacement);
      return apply(every ? "regexp_replace_all" : "regexp_replace", TEXT, coerce(text, TEXT), compiled, replacement);
    },
  },
  {
    usage: "regexp_split_to_array(text, pattern[, options])",
    aliases: ["string_split_regex", "str_split_regex"],
    help: "The list of the parts between matches.",
    example: ["regexp_split_to_array('a; b,c', '[;,] ?')", '["a","b","c"]'],
    bind: ([text, pattern, options]) =>
      apply("regexp_split", listOf(TEXT), coerce(text, TEXT), regex(pattern, options)),
  },
];

function extract(op: string, type: Node["type"]): Bind {
  return ([text, pattern, group = integer(0), options]) =>
    apply(op, type, coerce(text, TEXT), regex(pattern, options), coerce(group, INT));
}

/** The evaluator compiles the pattern once. */
function regex(pattern: Node, options: Node | undefined, others = ""): Node {
  textOf(pattern, "a pattern");
  let flags = "";
  for (const letter of options ? textOf(options, "the options") : "") {
    if (letter === "c") flags = flags.replaceAll("i", "");
    else if ("mnp".includes(letter)) flags = flags.replaceAll("s", "");
    else if ("isl".includes(letter)) flags += letter;
    else if (!others.includes(letter))
      throw new Mistake(
        `"${letter}" is no option here. Choose from: ${[..."icsl", ...others].join(", ")}.`,
        options?.at,
      );
  }
  return { ...apply("regex", TEXT, pattern, constant(TEXT, flags)), at: pattern.at };
}
