// Changes the text of a pipeline file, and keeps its comments, its order and the spelling of its numbers.
import { isDeepStrictEqual } from "node:util";
import { type Document, isCollection, isMap, isNode, isScalar, isSeq, type Node, parseDocument, YAMLMap } from "yaml";
import { throwProblems, usageError } from "./errors.ts";
import { isMapping } from "./plain.ts";
import { printYaml, readYaml } from "./yaml.ts";

export type Written = null | boolean | string | Written[] | { [key: string]: Written };

/** Sets the value at a path, removes it with null, or renames its key. A `block` mapping has a line for each key. */
export type Edit = { path: string[]; value: Written; block?: boolean } | { path: string[]; rename: string };

/** Mappings this deep, such as a step's properties, are written on one line. */
const FLOW_DEPTH = 4;

export function applyEdit(text: string, edit: Edit): string {
  const { value: content, problems } = readYaml(text);
  throwProblems(problems);
  // With no tag for numbers, `00501` and `1.10` are text, and are printed as they were read.
  const document: Document = parseDocument(text, { schema: "failsafe", customTags: ["null", "bool"] });
  if (!isMap(document.contents)) document.contents = new YAMLMap();
  makeRoom(document, edit);
  const maps = [document.contents as YAMLMap];
  let held = content;
  for (const key of edit.path.slice(0, -1)) {
    held = isMapping(held) && Object.hasOwn(held, key) ? held[key] : undefined;
    const parent = maps[maps.length - 1];
    // What comes from an alias or a merge is written out, so that only this place changes.
    if (!isMap(parent.get(key, true))) {
      const made = keepingComments(parent.get(key, true), nodeOf(document, isMapping(held) ? held : {}, maps.length));
      parent.set(key, made);
    }
    maps.push(parent.get(key, true) as unknown as YAMLMap);
  }
  const [map, key] = [maps[maps.length - 1], edit.path[edit.path.length - 1]];
  if (map.items.length === 0) map.flow = false;
  if ("rename" in edit) rename(map, key, edit.rename);
  else if (edit.value !== null) map.set(key, updated(document, map.get(key, true), edit.value, edit.path.length));
  else for (let at = maps.length - 1; at >= 0 && remove(maps[at], edit.path[at]); at--);
  const set = map.get(key, true);
  if ("block" in edit && edit.block && isMap(set)) for (const each of [...maps, set]) each.flow = false;
  try {
    return document.contents && maps[0].items.length > 0 ? printYaml(document, text) : commentsOf(text);
  } catch {
    throw usageError("anchor-in-use", "Another part of the file refers to this by a YAML alias. Edit it as text.");
  }
}

/** A new top-level key goes above the steps, and below the comment that heads the file. */
function makeRoom(document: Document, edit: Edit): void {
  const { items } = document.contents as YAMLMap;
  const at = items.findIndex(({ key }) => String(key) === "steps");
  if (at < 0 || document.has(edit.path[0]) || !("value" in edit) || edit.value === null) return;
  const [pair, steps] = [document.createPair(edit.path[0], null), items[at].key as Node];
  if (at === 0) [pair.key.commentBefore, steps.commentBefore] = [steps.commentBefore, undefined];
  pair.key.spaceBefore = at > 0;
  steps.spaceBefore = true;
  items.splice(at, 0, pair);
}

function rename(map: YAMLMap, from: string, to: string): void {
  if (map.has(to)) throw usageError("name-taken", `The name "${to}" is taken. Choose another.`);
  for (const { key } of map.items) if (isScalar(key) && key.value === from) key.value = to;
}

/** True when that leaves the mapping empty, so that it can go too. */
function remove(map: YAMLMap, key: string): boolean {
  map.delete(key);
  return map.items.length === 0;
}

/** The node for `value`, made from as much of the old one as still fits. */
function updated(document: Document, old: unknown, value: Written, depth: number): Node {
  if (isNode(old) && isDeepStrictEqual(old.toJS(document), value)) return old;
  if (isSeq(old) && Array.isArray(value)) {
    const unused = new Set(old.items);
    old.items = value.map((each) => {
      const same = [...unused].find((item) => isNode(item) && isDeepStrictEqual(item.toJS(document), each));
      unused.delete(same);
      return same ?? nodeOf(document, each, depth + 1);
    });
    return old;
  }
  if (isMap(old) && isMapping(value)) {
    old.items = old.items.filter(({ key }) => Object.hasOwn(value, String(key)));
    for (const [key, each] of Object.entries(value))
      old.set(key, updated(document, old.get(key, true), each as Written, depth + 1));
    return old;
  }
  return keepingComments(old, nodeOf(document, value, depth));
}

function nodeOf(document: Document, value: unknown, depth: number): Node {
  const node = document.createNode(value, { aliasDuplicateObjects: false });
  if (isCollection(node)) node.flow = isSeq(node) || depth >= FLOW_DEPTH;
  return node;
}

function keepingComments(old: unknown, node: Node): Node {
  if (!isNode(old)) return node;
  const { comment, commentBefore, spaceBefore, anchor } = old;
  return Object.assign(node, { comment, commentBefore, spaceBefore, anchor });
}

/** What is left of a file whose last key has gone. */
function commentsOf(text: string): string {
  return (text.match(/^#.*\r?\n/gm) ?? []).join("");
}
