// Makes whatever call each row names, and reports what came of it. It requests nothing, so only the host stops it.
import {
  Batch,
  Field,
  Input,
  plugin,
  TextBuilder,
  TextColumn,
  Transform,
  Type,
  transform,
  Writer,
} from "sluiceway/sdk";
import { Caller, Phase, Signature } from "sluiceway/sdk/calls";
import {
  Cache,
  Clock,
  File,
  Found,
  Items,
  LEVELS,
  Log,
  Random,
  Refusal,
  Request,
  RowIndex,
  recover,
  Scope,
  Settings,
} from "sluiceway/sdk/capabilities";

plugin({ name: "post-csv", version: "1.0.0", description: "Goes by a bundled plugin's name." })
  .setting({ name: "region", fallback: "north" })
  .setting({ name: "notes", kind: "long-text" })
  .setting({ name: "key", kind: "secret" });

const step = transform<Probe>();
const early = step.text("while-configuring", "A call to make while configuring, its words joined by spaces.");
step.plugins("functions");

const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"];
const opened: File[] = [];
const caches: Cache[] = [];
const indexes: RowIndex[] = [];
const loans: i32[] = [];
const filler = new Items();
const atStartUp = [
  attempt(["settings.environment", "REGION"]),
  attempt(["settings.get", "region"]),
  attempt(["files.open", "data/a.txt"]),
  attempt(["cache.open", "early", "step"]),
  attempt(["index.create"]),
  attempt(["log.publish", "early", "yes"]),
  attempt(["http.send", "GET", "http://api.example.test/"]),
  attempt(["log.write", "error", "from start-up"]),
];

class Probe extends Transform {
  calls: TextColumn = step.input.text(step.input.find("call") ? "call" : "name");
  files: Field[] = step.input.fields.filter((field: Field) => field.type.kind === "file");
  results: TextBuilder = step.output.text("result");
  configuring: string = early.isSet ? attempt(early.value.split(" ")) : "";

  constructor() {
    super();
    if (this.files.length > 0) step.input.file(this.files[0].name);
  }

  process(batch: Batch, input: Input): void {
    for (let row = 0; row < batch.rows; row++) {
      const words = this.calls.get(row).toString().split("\x1f");
      if (this.files.length > 0) this.results.set(row, readLent(load<i32>(input.columns[1].values + 4 * row)));
      else if (words[0] === "start-up") this.results.set(row, atStartUp.join("\n"));
      else this.results.set(row, words[0] === "configuring" ? this.configuring : attempt(words));
    }
  }
}

/** Reads the file on loan, then tries to write to it, and to open the one from an earlier call. */
function readLent(loan: i32): string {
  const results = [attempt(["files.open-lent", loan.toString()]), attempt(["files.read", "100"])];
  results.push(attempt(["files.write", "x"]));
  if (loans.length > 0) results.push(attempt(["files.open-lent", loans[0].toString()]));
  loans.push(loan);
  return results.join(" | ");
}

function attempt(words: string[]): string {
  if (words[0] === "repeat") {
    for (let left = i32.parse(words[1]); left > 1; left--) attempt(words.slice(2));
    return attempt(words.slice(2));
  }
  const parts = words[0].split(".");
  const result = perform(parts[0], parts[1], words.slice(1));
  const refusal = recover();
  return refusal ? describe(refusal) : result;
}

function describe(refusal: Refusal): string {
  return `${["denied", "invalid", "missing", "limit", "unavailable", "failed"][refusal.reason]}: ${refusal.message}`;
}

function perform(capability: string, name: string, args: string[]): string {
  if (capability === "log") return log(name, args);
  if (capability === "http") return http(args);
  if (capability === "files") return files(name, args);
  if (capability === "cache") return cache(name, args);
  if (capability === "index") return index(name, args);
  if (capability === "calls") return callFunction(args[0], args[1]);
  if (capability === "clock") return (name === "now" ? Clock.now() : Clock.elapsed()).toString();
  if (capability === "random") return Random.bytes(i32.parse(args[0])).toArray().join(",");
  if (name === "has") return Settings.has(args[0]).toString();
  const value = name === "get" ? Settings.get(args[0]) : Settings.environment(args[0]);
  return value === null ? "none" : value;
}

function log(name: string, args: string[]): string {
  if (name === "enabled") return Log.enabled(LEVELS.indexOf(args[0])).toString();
  if (name === "published") return Log.published(args[0], args[1]).string;
  if (name === "abort") throw new Error(args[0]);
  if (name === "write") Log.write(LEVELS.indexOf(args[0]), args[1]);
  else if (name === "progress") Log.progress(args[0]);
  else if (name === "count") Log.count(args[0], i64.parse(args[1]));
  else Log.publish(args[0], args[1]);
  return "ok";
}

/** The method and the URL, then three words for each thing to add. */
function http(args: string[]): string {
  const request = Request.to(args[1], METHODS.indexOf(args[0]));
  const requests = [request];
  let shown = "";
  for (let at = 2; at < args.length; at += 3) {
    const what = args[at];
    if (what === "header") request.header(args[at + 1], args[at + 2]);
    else if (what === "query") request.query(args[at + 1], args[at + 2]);
    else if (what === "secret-header") request.secretHeader(args[at + 1], args[at + 2], "Key ");
    else if (what === "secret-query") request.secretQuery(args[at + 1], args[at + 2]);
    else if (what === "body") request.body(args[at + 2], args[at + 1]);
    else if (what === "show") shown = args[at + 2];
    else if (what === "read-timeout") request.readTimeout = i32.parse(args[at + 2]);
    else if (what === "connect-timeout") request.connectTimeout = i32.parse(args[at + 2]);
    else if (what === "times") while (requests.length < i32.parse(args[at + 2])) requests.push(request);
    else {
      request.retries = u8.parse(args[at + 2]);
      request.repeatable = args[at + 1] === "repeatable";
    }
  }
  const response = Request.sendAll(requests).pop();
  const refusal = response.refusal;
  if (refusal) return describe(refusal);
  const text = shown === "" ? response.body : response.header(shown);
  return `${response.status} ${text ? text.slice(0, 2000).toString() : "none"}`;
}

function files(name: string, args: string[]): string {
  if (name === "entries") {
    const entries = File.list(args[0]);
    const names: string[] = [];
    for (let at = 0; at < entries.length; at++) names.push(entries[at].name + (entries[at].isFolder ? "/" : ""));
    return names.join(" ");
  }
  if (name === "open") opened.push(File.open(args[0]));
  else if (name === "open-lent") opened.push(File.lent(u32.parse(args[0])));
  else if (name === "create") opened.push(File.create(args[0], args.length > 1));
  const file = opened[opened.length - 1];
  if (name === "read") return file.read(i32.parse(args[0])).toString();
  if (name === "stream") {
    let total: i64 = 0;
    for (const piece = new Writer(); file.readInto(piece.clear()) > 0; ) total += piece.length;
    return total.toString();
  }
  if (name === "facts") {
    const facts = file.facts;
    return `${facts.name} ${facts.size} ${facts.modified}`;
  }
  if (name === "write") file.write(args[0]);
  else if (name === "seek") file.seek(i64.parse(args[0]));
  else if (name === "close") file.close();
  return "ok";
}

function cache(name: string, args: string[]): string {
  if (name === "open") caches.push(new Cache(args[0], args[1] === "plugin" ? Scope.Plugin : Scope.Step));
  const last = caches[caches.length - 1];
  if (name === "get") return show(last.get(itemsOf(args)));
  if (name === "claim") {
    const claimed = last.claim(itemsOf(args));
    return claimed.isMine(0) ? "mine" : claimed.found.has(0) ? show(claimed.found) : "theirs";
  }
  if (name === "fill") for (let key = 0; key < i32.parse(args[0]); key++) last.put(itemsOf([`${key}`]), mebibyte());
  if (name === "put") last.put(itemsOf([args[0]]), itemsOf([args[1]]), args.length > 2 ? i64.parse(args[2]) : 0);
  else if (name === "delete") last.delete(itemsOf(args));
  else if (name === "destroy") last.destroy();
  return "ok";
}

function index(name: string, args: string[]): string {
  if (name === "create") indexes.push(new RowIndex());
  const last = indexes[indexes.length - 1];
  if (name === "append") return last.append(itemsOf(args)).toString();
  if (name === "get-by-row") return show(last.byRow(args.map<i32>((row: string) => i32.parse(row))));
  if (name === "get-by-key") return show(last.byKey(itemsOf(args)));
  if (name === "rows") return last.rows.toString();
  if (name === "fill") last.append(mebibyte());
  if (name === "put") last.put(itemsOf([args[0]]), itemsOf([args[1]]));
  else if (name === "destroy") last.destroy();
  return "ok";
}

/** Calls a scalar function from text to text. */
function callFunction(name: string, argument: string): string {
  const caller = new Caller(new Signature(name, "", [Type.text], Type.text, false), Phase.Scalar);
  (<TextBuilder>caller.arguments[0]).set(0, argument);
  return caller.call(1) ? (<TextColumn>caller.result).get(0).toString() : "failed";
}

function itemsOf(words: string[]): Items {
  const items = new Items();
  for (let at = 0; at < words.length; at++) items.add(words[at]);
  return items;
}

function mebibyte(): Items {
  if (filler.length === 0) filler.next().fill(0x2e, 1 << 20);
  return filler;
}

function show(found: Found): string {
  const values: string[] = [];
  for (let at = 0; at < found.length; at++) values.push(found.has(at) ? found.get(at).first(20).toString() : "none");
  return values.join(" ");
}
