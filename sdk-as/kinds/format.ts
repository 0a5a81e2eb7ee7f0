import { Role } from "../step/role";
import { Value } from "../values/value";

export class Format {
  /** File extensions without the dot, the default first. */
  extensions: string[] = [];
  /** The format is text. The plugin then handles UTF-8, whatever the file's encoding. */
  text: bool = false;
}

/** The role of a parser or an exporter. */
export class FormatRole extends Role {
  format: Format = new Format();

  toValue(): Value {
    return super.toValue().setIfAny("extensions", this.format.extensions).setIfAny("text", this.format.text);
  }
}
