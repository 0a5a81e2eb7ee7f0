import { Text, Writer } from "sluiceway/sdk";
import { Regex } from "sluiceway/sdk/std";
import { Arguments, binary, refuse, ternary, variadic } from "../kernel";
import { Item, Slot } from "../slots";
import { arena } from "../window";

/** Slots keep nothing alive, so this does. */
const compiled: Regex[] = [];

export function defineRegex(): void {
  variadic<Regex>("regex", compile);
  binary<Text, Regex, bool>("regexp_matches", (text, regex) => settled<bool>(regex.test(text), regex));
  binary<Text, Regex, bool>("regexp_full_match", (text, regex) => settled<bool>(regex.matches(text), regex));
  ternary<Text, Regex, i64, Text>("regexp_extract", (text, regex, group) => {
    if (<u64>group > <u64>regex.groups) return noSuchGroup<Text>();
    return settled<Text>(regex.find(text) ? regex.group(<i32>group) : text.slice(0, 0), regex);
  });
  ternary<Text, Regex, i64, i64>("regexp_extract_all", extractAll);
  ternary<Text, Regex, Text, Writer>("regexp_replace", (text, regex, other) => replace(text, regex, other, false));
  ternary<Text, Regex, Text, Writer>("regexp_replace_all", (text, regex, other) => replace(text, regex, other, true));
  binary<Text, Regex, i64>("regexp_split", split);
}

/** Its arguments are constants: the pattern, the flags, and any replacement that is to go with it. */
function compile(args: Arguments): Regex {
  const regex = new Regex(args.get<Text>(0).toString(), args.get<Text>(1).toString());
  if (regex.problem !== "") return refuse<Regex>(`this is not a regular expression: ${regex.problem}`);
  const problem = args.count > 2 ? regex.checkReplacement(args.get<Text>(2)) : "";
  if (problem !== "") return refuse<Regex>(problem);
  compiled.push(regex);
  return regex;
}

function settled<R>(result: R, regex: Regex): R {
  return regex.gaveUp ? refuse<R>("the text is too long for this regular expression") : result;
}

function noSuchGroup<R>(): R {
  return refuse<R>("the pattern has no group with this number");
}

function replace(text: Text, regex: Regex, replacement: Text, every: bool): Writer {
  const problem = regex.checkReplacement(replacement);
  if (problem.length > 0) return refuse<Writer>(problem);
  return settled<Writer>(regex.replace(text, replacement, every, arena), regex);
}

function extractAll(text: Text, regex: Regex, group: i64): i64 {
  if (<u64>group > <u64>regex.groups) return noSuchGroup<i64>();
  const from = arena.length;
  for (let found = regex.find(text); found; found = regex.findNext()) {
    const start = regex.start(<i32>group);
    Item.append(Slot.span(text.start + start, regex.end(<i32>group) - start), start < 0);
  }
  return settled<i64>(Item.appended(from), regex);
}

/** An empty match splits only between characters. */
function split(text: Text, regex: Regex): i64 {
  const from = arena.length;
  let done = 0;
  for (let found = regex.find(text); found; found = regex.findNext()) {
    if (regex.end(0) === done || regex.start(0) === text.length) continue;
    Item.append(Slot.span(text.start + done, regex.start(0) - done));
    done = regex.end(0);
  }
  Item.append(Slot.span(text.start + done, text.length - done));
  return settled<i64>(Item.appended(from), regex);
}
