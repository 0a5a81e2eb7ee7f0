import { Value, ValueKind } from "../values/value";
import { Literal } from "./literal";

export class About {
  name: string = "";
  /** A semantic version. */
  version: string = "";
  description: string = "";
  author: string = "";
  licence: string = "";
  /** A path in the palette, such as `["Privacy", "Masking"]`. */
  category: string[] = [];
  /** SVG text. */
  icon: string = "";
  /** An http or https link. */
  help: string = "";
}

export class Setting {
  name: string = "";
  /** `text`, `long-text` or `secret`. */
  kind: string = "text";
  label: string = "";
  help: string = "";
  required: bool = false;
  /** The value when the pipeline gives none. */
  fallback: string = "";
}

export class HttpRequest {
  origin: string = "";
  methods: string[] = ["GET"];
  path: string = "";
  /** Secret settings that the host may put into these requests. */
  secrets: string[] = [];
  optional: bool = false;
  reason: string = "";
}

/** What a plugin asks to reach. Only the grant file can allow it. */
@final
export class Requests {
  private document: Value = Value.map();

  http(request: Literal<HttpRequest>): void {
    const entry = Value.map().set("origin", request.origin).set("methods", request.methods);
    entry.setIfAny("path", request.path).setIfAny("secrets", request.secrets);
    this.add("http", entry, request.reason, request.optional);
  }

  read(folder: string, reason: string = "", optional: bool = false): void {
    this.add("read", Value.map().set("name", folder), reason, optional);
  }

  write(folder: string, reason: string = "", optional: bool = false): void {
    this.add("write", Value.map().set("name", folder), reason, optional);
  }

  env(variable: string, reason: string = "", optional: bool = false): void {
    this.add("env", Value.map().set("name", variable), reason, optional);
  }

  /** Asks to have a secret setting in the plugin's own memory. */
  reveal(setting: string, reason: string = "", optional: bool = false): void {
    this.add("reveal", Value.map().set("name", setting), reason, optional);
  }

  toValue(): Value {
    return this.document;
  }

  private add(capability: string, entry: Value, reason: string, optional: bool): void {
    entry.setIfAny("reason", reason).setIfAny("optional", optional);
    this.document.nested(capability, ValueKind.List).push(entry);
  }
}

/** What the plugin as a whole declares. */
@final
export class Plugin {
  /** Requests that do not depend on a step's properties. */
  readonly requests: Requests = new Requests();
  about: About = new About();
  private settings: Value = Value.list();

  /** Declares a value that the pipeline's `settings` gives to all steps of this plugin. */
  setting(setting: Literal<Setting>): Plugin {
    const entry = Value.map().set("name", setting.name).set("kind", setting.kind);
    entry.setIfAny("label", setting.label).setIfAny("help", setting.help);
    this.settings.push(entry.setIfAny("required", setting.required).setIfAny("default", setting.fallback));
    return this;
  }

  toValue(): Value {
    const about = this.about;
    return Value.map()
      .set("name", about.name)
      .set("version", about.version)
      .set("description", about.description)
      .setIfAny("author", about.author)
      .setIfAny("licence", about.licence)
      .setIfAny("category", about.category)
      .setIfAny("icon", about.icon)
      .setIfAny("help", about.help)
      .setIfAny("settings", this.settings)
      .setIfAny("requests", this.requests);
  }
}

export const thisPlugin = new Plugin();

/** Names the plugin. Call it once, at the top of the file. */
export function plugin(about: Literal<About>): Plugin {
  thisPlugin.about = about;
  return thisPlugin;
}
