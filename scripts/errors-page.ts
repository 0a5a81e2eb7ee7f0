// Makes docs/errors.md from the places in the source that raise each code.
import { readdirSync, readFileSync } from "node:fs";
import { packagePath } from "../host/src/support/paths.ts";

const FOLDERS = ["host/src", "plugins", "sdk-as", "sdk-rust/src"];
const RAISERS =
  "runError|usageError|refusal|refuse|report|problem|fault|fail|retry|reject|rejectRest|abandon|Failure|Error::\\w+|Refused|addError";
const CODE = '"([a-z]+(?:-[a-z0-9]+)*)"';
const ARGUMENT = String.raw`(?:[\w.]+(?:\([^()]*\))?|\[[^\]]*\]),\s*`;
const LITERAL = /^(?:format!\(\s*)?(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|`)/;
/** A code is followed by its message, if that is anywhere near. */
const PLACES = [
  new RegExp(String.raw`\b(?:${RAISERS})\(\s*(?:${ARGUMENT}){0,2}${CODE},\s*`, "g"),
  new RegExp(String.raw`\bcode(?::|: string =| =) ${CODE}[,;]?(?:[^{}]*?\bmessage(?:: | = |(?=[,\s])))?`, "g"),
  new RegExp(String.raw`\bE[A-Z]+: \[${CODE}, `, "g"),
  // Here the code comes last.
  new RegExp(String.raw`\.(?:issue|refuse)\([^;]*?, ${CODE},?\s*\)`, "g"),
];

/** For the codes whose messages are put together from parts. */
const SUMMARIES: Record<string, string> = {
  "ambiguous-header": "The first row may or may not name the columns. Set `header`.",
  "bad-argument": "A function cannot take this value.",
  "bad-copybook": "The copybook cannot be read at this line.",
  "bad-expression": "An expression has a mistake at this place.",
  "bad-message": "A notification's template cannot be filled in.",
  "bad-property": "A plugin cannot use the value of a property.",
  "batch-refused": "The endpoint refused these rows.",
  "broken-image": "The image's metadata cannot be read.",
  "fail-step": "The message of a `fail` step.",
  "grant-denied": "A plugin tried what its grant does not allow.",
  "http-status": "The server answered with a status that is not a success.",
  "mixed-values": "A group has values of kinds that share no order.",
  "no-table": "The document has nothing at the path that `table` names.",
  "param-in-query": "A parameter of free text cannot be put into a query.",
  "property-unknown": "The step has no property of this name.",
  "ragged-row": "The row has more or fewer fields than the table.",
  "since-ambiguous": "Rows cannot be told apart by `since` and `key`.",
  "stray-quote": "Text follows the closing quote of a field.",
  "uneven-columns": "A plugin made columns of different lengths.",
  "unreadable-file": "The file of this row cannot be read.",
};

export function errorCodes(): Map<string, string | undefined> {
  const messages = new Map<string, string | undefined>();
  for (const source of sources()) {
    for (const found of PLACES.flatMap((place) => [...source.matchAll(place)])) {
      const message = messageAt(source, found.index + found[0].length);
      const known = messages.get(found[1]);
      // The one with the most words of its own says the most.
      messages.set(found[1], weight(message) > weight(known) ? message : known);
    }
  }
  return new Map([...messages].sort(([a], [b]) => (a < b ? -1 : 1)));
}

export function errorsPage(): string {
  const rows = [...errorCodes()].map(
    ([code, message = SUMMARIES[code] ?? ""]) => `| \`${code}\` | ${message.replace(/[|<]/g, "\\$&")} |`,
  );
  return `# Error codes

A code is stable: programs may test for it in \`SluicewayError.code\`, in \`--json\` output and in a rejected row's
\`_error.code\`. A plugin that is not bundled may add its own. Each is shown with one of its messages, in which … stands
for a name or a value. \`npm run docs\` makes this page from the source.

| code | says, for example |
| --- | --- |
${rows.join("\n")}
`;
}

function sources(): string[] {
  return FOLDERS.flatMap((folder) =>
    readdirSync(packagePath(folder), { recursive: true, encoding: "utf8" })
      .filter((name) => /\.(ts|rs)$/.test(name) && !name.includes("target/"))
      .sort()
      .map((name) => readFileSync(packagePath(folder, name), "utf8")),
  );
}

/** The text of the literal at `at`, or of the constant that is named there. */
function messageAt(source: string, at: number): string | undefined {
  const name = /message$/.test(source.slice(at - 7, at)) ? "message" : /^\w+(?=\s*[,)}])/.exec(source.slice(at))?.[0];
  const declared = name ? [...source.slice(0, at).matchAll(new RegExp(`const ${name} =\\s*`, "g"))].at(-1) : undefined;
  const rest = source.slice(declared ? declared.index + declared[0].length : at);
  const literal = LITERAL.exec(rest);
  const text = literal && (literal[1]?.replace(/\{\w*\}/g, "…") ?? literal[2] ?? templateText(rest));
  return text?.replace(/\\(["'`\\$])/g, "$1").replace(/…(\s*…)+/g, "…");
}

/** A template literal's own text, with … for each value. */
function templateText(source: string): string {
  let [text, depth] = ["", 0];
  for (let at = 1; depth > 0 || source[at] !== "`"; at++) {
    if (depth > 0) depth += Number(source[at] === "{") - Number(source[at] === "}");
    else if (source.startsWith("${", at)) [text, depth, at] = [`${text}…`, 1, at + 1];
    else text += source[at] === "\\" ? source[at++] + source[at] : source[at];
  }
  return text.replace(/\s+/g, " ");
}

function weight(message: string | undefined): number {
  return message ? Math.min(80, message.length) - 10 * message.split("…").length + 100 : 0;
}
