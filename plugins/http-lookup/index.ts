import {
  Batch,
  hasFailed,
  Input,
  KeyIndex,
  Mode,
  Properties,
  plugin,
  Text,
  TextBuilder,
  Transform,
  transform,
  Writer,
} from "sluiceway/sdk";
import { Request, Settings } from "sluiceway/sdk/capabilities";
import { Answer, Fetcher } from "./fetcher";
import { UrlPattern } from "./url-pattern";

plugin({
  name: "http-lookup",
  version: "1.0.0",
  description: "Adds columns from a JSON API, asking once for each distinct URL.",
  category: ["Web"],
}).setting({ name: "api-key", kind: "secret", help: "The host puts it into each request." });

const step = transform<HttpLookup>(Mode.Stateless);
const url = step.text("url", "The URL to get. Each `{column}` is replaced by the row's value, escaped.").required();
const path = new Properties().text("path");
const fields = step.map("fields", "Text columns to make, each from a path such as `address.city` or `tags.0`.", path);
const into = step.text("into", "A column for the whole answer, as JSON. Without `fields`, by default `response`.");
const missing = step.choice("not-found", "What a 404 does to the row.", ["null", "reject"]).default("null");
const lifetime = step.integer("cache-seconds", "How long an answer is used again.").default(3600).min(1);
const keyHeader = step.text("key-header", "The header for `api-key`. By default `Authorization: Bearer …`.");
const keyParameter = step.text("key-parameter", "A query parameter for `api-key`, in place of a header.");

function addKey(request: Request): void {
  if (keyParameter.isSet) request.secretQuery(keyParameter.value, "api-key");
  else if (keyHeader.isSet) request.secretHeader(keyHeader.value, "api-key");
  else request.secretHeader("authorization", "api-key", "Bearer ");
}

class HttpLookup extends Transform {
  pattern: UrlPattern = new UrlPattern(url, step.input);
  paths: string[] = fields.value.strings;
  targets: TextBuilder[] = fields.value.keys.map<TextBuilder>((name: string) => step.output.text(name));
  whole: TextBuilder = step.output.json(into.or(this.paths.length > 0 ? "" : "response"));
  hasKey: bool = Settings.has("api-key");
  fetcher: Fetcher = new Fetcher(this.paths, <i64>lifetime.value * 1000, this.hasKey ? addKey : null);

  constructor() {
    super();
    if (keyHeader.isSet && keyParameter.isSet) keyParameter.issue("Give key-header or key-parameter, not both.");
    const secrets: string[] = this.hasKey ? ["api-key"] : [];
    const pattern = this.pattern;
    if (pattern.isValid) step.requests.http({ origin: pattern.origin, methods: ["GET"], path: pattern.path, secrets });
  }

  process(batch: Batch, _input: Input): void {
    const urls = new KeyIndex();
    const urlOfRow = new StaticArray<i32>(batch.rows);
    const text = new Writer();
    for (let row = 0; row < batch.rows; row++) {
      const climbing = this.pattern.climbingColumn(row);
      if (climbing !== "") this.reject(row, "bad-key", "The value would lead out of the URL's path.", climbing);
      urlOfRow[row] = climbing === "" && this.pattern.write(row, text.clear()) ? urls.add(text.toText()) : -1;
    }
    const answers = this.fetcher.fetch(urls);
    for (let row = 0; row < batch.rows && !hasFailed(); row++) {
      if (urlOfRow[row] >= 0) this.fill(row, answers[urlOfRow[row]]);
    }
  }

  private fill(row: i32, answer: Answer): void {
    if (answer.code === "not-found" && missing.value === "null") return;
    if (answer.code !== "") {
      this.reject(row, answer.code, answer.problem);
      return;
    }
    if (into.isSet || this.paths.length === 0) this.whole.set(row, answer.body);
    for (let index = 0; index < this.targets.length; index++) {
      const value = answer.values[index];
      if (value) this.targets[index].set<Text>(row, value);
    }
  }
}
