// Reviews requests and changes the text of a grant file. Comments and order are kept.
import { type Document, isMap, isScalar, type Node, parseDocument, Scalar, visit, YAMLMap, YAMLSeq } from "yaml";
import type { Requests } from "../contract/documents.ts";
import { printYaml } from "../support/yaml.ts";
import { type Grants, grantFor, type PluginIdentity, type Signer, sameReference } from "./grant.ts";
import { type Additions, additionsFor, describeRequests, NAMED_KEYS } from "./lines.ts";
import { requiredOnly, ungranted, unrequested } from "./requests.ts";

/** What a person must agree to before one plugin can run. */
export interface Review {
  use: string;
  digest: string;
  /** The digest that its grant names, when the plugin has changed since. */
  previousDigest?: string;
  signer?: Signer;
  /** The publisher that its grant names, when that has not signed these bytes. */
  previousSigner?: Signer;
  /** Phrases to follow "to": what it asks for and lacks. */
  asks: string[];
  /** What its grant already lists, and these bytes would get too. */
  keeps: string[];
  /** Of that, what it does not ask for. */
  unasked: string[];
  additions: Additions;
}

/**
 * One review for each plugin that lacks something. `folder` is the pipeline's. With `publisher`, a signed plugin is
 * granted to its signer in place of its digest.
 */
export function reviewRequests(
  grants: Grants,
  uses: readonly (PluginIdentity & { requests: Requests })[],
  folder: string,
  { optional = true, publisher = false }: { optional?: boolean; publisher?: boolean } = {},
): Review[] {
  const plugins = uses.filter((use) => uses.find((other) => sameReference(other.use, use.use)) === use);
  return plugins.flatMap((plugin) => {
    const all = uses.filter(({ use }) => sameReference(use, plugin.use)).map(({ requests }) => requests);
    const grant = grantFor(grants, plugin);
    const { stale } = grant;
    const missing = ungranted(stale ?? grant, optional ? joined(all) : requiredOnly(joined(all)), folder);
    const asks = describeRequests(missing);
    const { use, digest, signer } = plugin;
    const entry = grants.entries.find((each) => sameReference(each.use, use));
    const toSigner = publisher && signer !== undefined;
    // A grant that passes from one build to all of a publisher's is reviewed whole, as a stale one is.
    const kept = stale ?? (toSigner && !entry?.signer ? entry : undefined);
    if (!kept && asks.length === 0) return [];
    const listed = (requests: Requests[]): string[] =>
      kept ? describeRequests(unrequested(kept, requests, folder)) : [];
    const additions = { ...additionsFor(grant, missing, folder), ...(toSigner && { digest: undefined, signer }) };
    const previous = { previousDigest: stale?.digest, previousSigner: stale?.signer };
    return [{ use, digest, signer, ...previous, asks, keeps: listed([]), unasked: listed(all), additions }];
  });
}

/** `text` must be a valid grant file, or empty. */
export function approve(text: string, reviews: readonly Pick<Review, "use" | "additions">[]): string {
  const document = parse(text);
  if (!isMap(document.contents)) document.contents = new YAMLMap();
  const plugins = child(document.contents as YAMLMap, "plugins", YAMLMap);
  for (const { use, additions } of reviews) {
    const entry = child(plugins, keyOf(plugins, use) ?? use, YAMLMap);
    const identity = additions.digest ? { digest: additions.digest } : additions.signer;
    if (identity) {
      for (const key of ["digest", "publisher", "name"]) if (!(key in identity)) entry.delete(key);
      for (const [key, value] of Object.entries(identity)) entry.set(key, value);
    }
    for (const rule of additions.http) {
      const origin = Object.assign(new Scalar(rule.origin), { type: Scalar.QUOTE_DOUBLE });
      child(entry, "http", YAMLSeq).add(document.createNode({ ...rule, origin }, { flow: true }));
    }
    for (const key of NAMED_KEYS) {
      for (const name of additions[key]) {
        const list = child(entry, key, YAMLSeq);
        if (list.items.length === 0) list.flow = true;
        list.add(name);
      }
    }
  }
  return printYaml(document, text);
}

/** Takes away all that a plugin may reach. Its column rules stay, since removing them would show it more. */
export function revoke(text: string, use: string): string {
  const document = parse(text);
  const plugins = document.get("plugins");
  const key = isMap(plugins) ? keyOf(plugins, use) : undefined;
  if (!isMap(plugins) || key === undefined) return text;
  const entry = child(plugins, key, YAMLMap);
  const { columns, limits, digest, publisher, name } = entry.toJS(document);
  if (!columns) plugins.delete(key);
  else plugins.set(key, document.createNode({ digest, publisher, name, columns, limits }));
  return printYaml(document, text);
}

function joined(all: readonly Requests[]): Requests {
  const requests: Requests = { http: all.flatMap(({ http }) => http ?? []) };
  for (const key of NAMED_KEYS) requests[key] = all.flatMap((it) => it[key] ?? []);
  return requests;
}

/** Aliases are written out, or adding to one plugin's grant would add to every grant that shares the anchor. */
function parse(text: string): Document {
  const document: Document = parseDocument(text, { merge: true });
  const copy = (value: unknown): Node => document.createNode(value, { flow: true, aliasDuplicateObjects: false });
  visit(document, {
    Alias: (_, alias) => copy(alias.toJS(document)),
    Map: (_, map) => (map.items.some(({ key }) => isMergeKey(key)) ? copy(map.toJS(document)) : undefined),
  });
  return document;
}

function isMergeKey(key: unknown): boolean {
  return isScalar(key) && typeof key.value === "symbol";
}

function keyOf(plugins: YAMLMap, use: string): string | undefined {
  return plugins.items.map(({ key }) => String(key)).find((key) => sameReference(key, use));
}

/** The collection under `key`, made if need be. */
function child<Collection extends YAMLMap | YAMLSeq>(
  parent: YAMLMap,
  key: string,
  Kind: new () => Collection,
): Collection {
  const found: unknown = parent.get(key, true);
  if (found instanceof Kind) {
    if (found.items.length === 0) found.flow = false;
    return found;
  }
  const made = new Kind();
  if (isScalar(found)) made.commentBefore = found.comment ?? found.commentBefore;
  parent.set(key, made);
  return made;
}
