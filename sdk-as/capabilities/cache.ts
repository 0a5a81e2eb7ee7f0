import { Bytes, Text } from "../values/text";
import { cacheClaim, cacheDelete, cacheDestroy, cacheGet, cacheOpen, cachePut } from "./imports.abi";
import { Found, Items } from "./items";
import { ANSWER, accepted, answeredNumber, textAt } from "./refusal";

export enum Scope {
  Step,
  /** All the steps of this plugin in the pipeline. */
  Plugin,
}

/** What `claim` found, and which of the other keys are this instance's to fetch. */
@final
export class Claimed {
  constructor(
    readonly found: Found,
    private yours: Bytes,
  ) {}

  /** When a key is neither found nor this instance's, another is fetching it: `Cache.get` waits for that. */
  isMine(index: i32): bool {
    return <u32>index < <u32>this.yours.length && this.yours.byteAt(index) !== 0;
  }
}

/** A named cache that the plugin's instances share. The host may drop any entry. */
@final
export class Cache {
  private handle: u32 = 0;

  constructor(name: string, scope: Scope = Scope.Step) {
    const text = Text.from(name);
    cacheOpen(text.start, text.length, scope, ANSWER);
    this.handle = answeredNumber();
  }

  /** Gives up this instance's claims, then waits for the keys that others have claimed. */
  get(keys: Items): Found {
    cacheGet(this.handle, keys.offsets, keys.length + 1, keys.bytes.start, keys.bytes.length, ANSWER);
    return Found.answered();
  }

  /** Like `get`, but never waits, and claims the keys that are absent until `put`, `delete` or `get`. */
  claim(keys: Items): Claimed {
    cacheClaim(this.handle, keys.offsets, keys.length + 1, keys.bytes.start, keys.bytes.length, ANSWER);
    const found = Found.answered();
    return new Claimed(found, found.length ? textAt(ANSWER + 28) : Text.from(""));
  }

  /** The entries live for `lifetime` milliseconds; by default, until they are dropped. */
  put(keys: Items, values: Items, lifetime: i64 = 0): void {
    cachePut(
      this.handle,
      keys.offsets,
      keys.length + 1,
      keys.bytes.start,
      keys.bytes.length,
      values.offsets,
      values.length + 1,
      values.bytes.start,
      values.bytes.length,
      lifetime,
      ANSWER,
    );
    accepted();
  }

  delete(keys: Items): void {
    cacheDelete(this.handle, keys.offsets, keys.length + 1, keys.bytes.start, keys.bytes.length, ANSWER);
    accepted();
  }

  /** Removes every entry. */
  destroy(): void {
    cacheDestroy(this.handle, ANSWER);
    accepted();
  }
}
