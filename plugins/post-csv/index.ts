import { Batch, Field, fail, Input, plugin, retry, Sink, sink, TextColumn, Writer } from "sluiceway/sdk";
import { Log, Method, Request, Settings, Url } from "sluiceway/sdk/capabilities";
import { CsvWriter } from "sluiceway/sdk/formats";

plugin({
  name: "post-csv",
  version: "1.0.0",
  description: "Posts each batch of rows to a URL, as CSV.",
  category: ["Web"],
}).setting({ name: "token", kind: "secret", help: "Sent as `Authorization: Bearer …`." });

const step = sink<PostCsv>();
const url = step.text("url", "Where to post.").required();
const columns = step.columns("columns", "The columns to send. By default all.");
const header = step.boolean("header", "Starts each batch with the column names.").default(true);

/** Statuses that any other batch would get too. */
const NOT_ABOUT_ROWS: i32[] = [401, 403, 404, 405];
/** The server has taken the batch, and has the result elsewhere. */
const SEE_OTHER = 303;

class PostCsv extends Sink {
  names: string[] = columns.isSet ? columns.value : step.input.fields.map<string>((field: Field) => field.name);
  csv: CsvWriter = new CsvWriter(this.names.map<TextColumn>((name: string) => step.input.text(name)));
  body: Writer = new Writer();
  hasToken: bool = Settings.has("token");

  constructor() {
    super();
    const target = new Url(url.value);
    const secrets: string[] = this.hasToken ? ["token"] : [];
    if (target.problem === "") step.requests.http({ origin: target.origin, methods: ["POST"], secrets });
    else if (url.isSet) url.issue(target.problem, "bad-url");
  }

  write(batch: Batch, _input: Input): void {
    const body = this.body.clear();
    if (header.value) this.csv.header(this.names, body);
    this.csv.rows(body);

    const request = Request.to(url.value, Method.Post).body(body.toText(), "text/csv; charset=utf-8");
    if (this.hasToken) request.secretHeader("authorization", "token", "Bearer ");
    // The key lets the receiver spot a batch that comes again, after `retry` or a crash.
    const response = request.header("idempotency-key", batch.key).send();
    const refusal = response.refusal;
    if (refusal) refusal.raise();
    else if (response.ok || response.status === SEE_OTHER) Log.count("batches");
    else if (response.mayPass) retry("server-unavailable", `The server answered ${response.status}.`);
    else if (NOT_ABOUT_ROWS.includes(response.status)) {
      fail("endpoint-refused", `The server answered ${response.status}. Check the URL and the token.`);
    } else this.rejectAll(batch, `The server answered ${response.status} to the batch that held this row.`);
  }

  private rejectAll(batch: Batch, message: string): void {
    for (let row = 0; row < batch.rows; row++) this.reject(row, "batch-refused", message);
  }
}
