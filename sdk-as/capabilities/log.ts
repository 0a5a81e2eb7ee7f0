import { decode, encode } from "../values/msgpack";
import { Text } from "../values/text";
import { Value } from "../values/value";
import { logCount, logEnabled, logProgress, logPublish, logPublished, logWrite } from "./imports.abi";
import { ANSWER, accepted, answeredOption } from "./refusal";

export enum Level {
  Debug,
  Info,
  Warn,
  Error,
}

/** The levels' names, in the order of `Level`. */
export const LEVELS: string[] = ["debug", "info", "warn", "error"];

/** Tells the operator and later steps what is going on. A message is a `string` or a `Text`. */
export class Log {
  static debug<T>(message: T): void {
    Log.write(Level.Debug, message);
  }

  static info<T>(message: T): void {
    Log.write(Level.Info, message);
  }

  static warn<T>(message: T): void {
    Log.write(Level.Warn, message);
  }

  static error<T>(message: T): void {
    Log.write(Level.Error, message);
  }

  static write<T>(level: Level, message: T): void {
    const text = Text.borrow(message);
    logWrite(level, text.start, text.length);
  }

  /** False when a line of this level would be dropped. */
  static enabled(level: Level): bool {
    return logEnabled(level);
  }

  /** Sets the text beside the progress bar. */
  static progress<T>(message: T): void {
    const text = Text.borrow(message);
    logProgress(text.start, text.length);
  }

  /** Adds to one of the step's counters, which the run's summary shows. */
  static count(name: string, by: i64 = 1): void {
    const text = Text.borrow(name);
    logCount(text.start, text.length, by);
  }

  /** Sets a value for the run's report and for later steps. It takes whatever `Value.of` does. */
  static publish<T>(name: string, value: T): void {
    const text = Text.from(name);
    const bytes = encode(Value.of(value));
    logPublish(text.start, text.length, bytes.start, bytes.length, ANSWER);
    accepted();
  }

  /** What an earlier step published; nil if nothing. */
  static published(step: string, name: string): Value {
    const stepText = Text.from(step);
    const nameText = Text.from(name);
    logPublished(stepText.start, stepText.length, nameText.start, nameText.length, ANSWER);
    const bytes = answeredOption();
    return bytes ? decode(bytes) : new Value();
  }
}
