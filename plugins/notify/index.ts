import { fail, hasFailed, plugin, retry, Sink, sink, Value, ValueKind } from "sluiceway/sdk";
import { Clock, LEVELS, Log, Method, Random, Request, Settings, Template, Url } from "sluiceway/sdk/capabilities";

/** The server has taken the message, and has the result elsewhere. */
const SEE_OTHER = 303;

plugin({
  name: "notify",
  version: "1.0.0",
  description: "Logs a message, and posts it to a web hook, when other steps have ended.",
  category: ["Process"],
}).setting({ name: "token", kind: "secret", help: "Sent as `Authorization: Bearer …`." });

const step = sink<Notify>();
step.input.redeclare("in", { process: true, optional: true });
const message = step.text("message", "`{step.name}` is a count or a published value of a step.").required().long();
const url = step.text("url", 'Where to post `{"text": message}`. Without it, the message is only logged.');
const level = step.choice("level", "The level of the log line.", LEVELS).default("info");

class Notify extends Sink {
  template: Template = new Template(message.value);
  hasToken: bool = Settings.has("token");
  /** The same on every try, so that the receiver can spot a repeat. */
  key: string = "";

  constructor() {
    super();
    if (this.template.problem !== "") message.issue(this.template.problem, "bad-message");
    else if (!this.template.names.every((name: string) => name.indexOf(".") > 0)) {
      message.issue("Write a value as {step.name}, and a brace as {{ or }}.", "bad-message");
    }
    const target = new Url(url.value);
    const secrets: string[] = this.hasToken ? ["token"] : [];
    if (target.problem === "") step.requests.http({ origin: target.origin, methods: ["POST"], secrets });
    else if (url.isSet) url.issue(target.problem, "bad-url");
  }

  open(): void {
    this.key = `${Clock.now()}-${Random.bits().toString(16)}`;
  }

  finish(): void {
    let text = this.template.pieces[0];
    for (let index = 0; index < this.template.names.length; index++) {
      const name = this.template.names[index];
      const dot = name.indexOf(".");
      text += show(Log.published(name.slice(0, dot), name.slice(dot + 1))) + this.template.pieces[index + 1];
    }
    if (url.isSet && !hasFailed()) this.post(text);
    if (!hasFailed()) Log.write(LEVELS.indexOf(level.value), text);
  }

  private post(text: string): void {
    const request = Request.to(url.value, Method.Post).body(`{"text":${quote(text)}}`, "application/json");
    if (this.hasToken) request.secretHeader("authorization", "token", "Bearer ");
    const response = request.header("idempotency-key", this.key).send();
    const refusal = response.refusal;
    if (refusal) refusal.raise();
    else if (response.mayPass) retry("server-unavailable", `The server answered ${response.status}.`);
    else if (!response.ok && response.status !== SEE_OTHER)
      fail("message-refused", `The server answered ${response.status}. Check the url.`);
  }
}

/** A step that failed early may have published nothing, which must not stop the message about it. */
function show(value: Value): string {
  if (value.kind === ValueKind.Text) return value.string;
  if (value.kind === ValueKind.Bool) return value.bool.toString();
  if (value.kind === ValueKind.Integer) return value.integer.toString();
  if (value.kind === ValueKind.Float) return value.float.toString().replace(".0", value.float % 1 === 0 ? "" : ".0");
  return value.isNil ? "(none)" : value.items.map<string>((item: Value) => show(item)).join(", ");
}

function quote(text: string): string {
  let json = '"';
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    const isPlain = unit >= 0x20 && unit !== 0x22 && unit !== 0x5c;
    json += isPlain ? text.charAt(index) : `\\u${unit.toString(16).padStart(4, "0")}`;
  }
  return `${json}"`;
}
