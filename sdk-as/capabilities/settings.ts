import { Text } from "../values/text";
import { settingsEnvironment, settingsGet, settingsHas } from "./imports.abi";
import { ANSWER, answeredOption } from "./refusal";

/** The settings that the plugin declared, and the environment. They work while configuring too. */
export class Settings {
  static has(name: string): bool {
    const text = Text.from(name);
    return settingsHas(text.start, text.length);
  }

  /** Null when it has no value. A secret needs a `reveal` grant; to send one, use `Request.secretHeader`. */
  static get(name: string): string | null {
    const text = Text.from(name);
    settingsGet(text.start, text.length, ANSWER);
    return answeredString();
  }

  /** Needs an `env` grant. Null when the variable is not set. */
  static environment(name: string): string | null {
    const text = Text.from(name);
    settingsEnvironment(text.start, text.length, ANSWER);
    return answeredString();
  }
}

function answeredString(): string | null {
  const value = answeredOption();
  return value ? value.toString() : null;
}
