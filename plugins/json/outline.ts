// The arrays within a file's one object, and what the keys around them say about which holds the records.
import { Bytes } from "sluiceway/sdk";
import {
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  JsonKind,
  JsonTape,
  OPEN_BRACE,
  OPEN_BRACKET,
} from "sluiceway/sdk/formats";
import { pass } from "./marks";

const DEEPEST_PATH = 8;
const MOST_LISTED = 100;
/** The usual keys for the records of a response. */
const PAYLOAD = "data records results result rows features value hits entries docs".split(" ");
/** Words in keys that tell of a response, and not of the thing that it is about. */
const ENVELOPE = (
  "count total page pages paging pagination next prev previous cursor offset limit skip more meta metadata info " +
  "links status success ok error errors warnings message version schema generated request took etag odata kind"
).split(" ");

/** An object on the way to an array. */
class Level {
  /** Keys that are no part of an envelope. */
  others: i32 = 0;
  keys: i32 = 0;

  constructor(
    readonly parent: Level | null,
    /** Its own key in the parent. */
    readonly key: string,
    readonly depth: i32,
  ) {}
}

export class Found {
  /** Where its first item starts. */
  position: i32 = 0;
  line: i32 = 0;

  constructor(
    readonly path: string,
    readonly key: string,
    readonly level: Level,
  ) {}

  get isPayload(): bool {
    return PAYLOAD.includes(this.key.toLowerCase());
  }

  /** All that lies beside it, and beside the objects around it, tells of the response. */
  get isEnveloped(): bool {
    let key = this.key;
    for (let level: Level | null = this.level; level; level = level.parent) {
      if (level.others > i32(!isEnvelope(wordsOf(key)))) return false;
      key = level.key;
    }
    return true;
  }
}

export class Outline {
  /** The paths of the arrays. */
  readonly tables: string[] = [];
  /** Those whose first item is an object, and those with no item. */
  readonly records: Found[] = [];
  readonly empties: Found[] = [];
  /** The array in which the walk ended: the `wanted` one, or the one that the bytes end in. */
  within: Found | null = null;
  /** The object has a key such as `id`, or is a GeoJSON feature, so it is a record itself. */
  isRecord: bool = false;
  isFeatureCollection: bool = false;

  constructor(
    private tape: JsonTape,
    private wanted: string | null = null,
  ) {}

  /** Walks the object at the start of `text`, and returns whether it came to its end. */
  read(text: Bytes): bool {
    this.tape.open(text);
    this.tape.spansLines = true;
    return this.object(new Level(null, "", 1), "");
  }

  /** Walks on from the end of an array that lies in `depth` objects, to the end of the outermost. */
  readRest(depth: i32): bool {
    for (; depth > 0; depth--) {
      const level = new Level(null, "", depth);
      while (pass(this.tape, COMMA)) if (!this.member(level, "")) return false;
      if (!pass(this.tape, CLOSE_BRACE)) return false;
    }
    return true;
  }

  private object(level: Level, prefix: string): bool {
    if (!pass(this.tape, OPEN_BRACE)) return false;
    if (pass(this.tape, CLOSE_BRACE)) return true;
    do if (!this.member(level, prefix)) return false;
    while (pass(this.tape, COMMA));
    return pass(this.tape, CLOSE_BRACE);
  }

  private member(level: Level, prefix: string): bool {
    const tape = this.tape;
    if (!tape.read() || tape.root.kind !== JsonKind.String) return false;
    const key = tape.root.string.toString();
    if (!pass(tape, COLON)) return false;
    // An object with so many keys is no envelope, and their words need no look.
    if (++level.keys > MOST_LISTED) level.others++;
    else this.note(level, wordsOf(key));
    const first = tape.peek(true);
    if (first === OPEN_BRACKET) return this.array(new Found(prefix + key, key, level));
    if (first === OPEN_BRACE && level.depth < DEEPEST_PATH)
      return this.object(new Level(level, key, level.depth + 1), `${prefix + key}.`);
    if (!tape.read()) return false;
    if (level.depth === 1 && key === "type" && tape.root.kind === JsonKind.String) {
      const type = tape.root.string.toString();
      this.isFeatureCollection = type === "FeatureCollection";
      this.isRecord = this.isRecord || type === "Feature";
    }
    return true;
  }

  private note(level: Level, words: string[]): void {
    if (isEnvelope(words)) return;
    level.others++;
    if (level.depth === 1 && (words.includes("id") || words.includes("uuid"))) this.isRecord = true;
  }

  /** Items are read one by one, so that the tape never holds more than a record. */
  private array(found: Found): bool {
    const tape = this.tape;
    pass(tape, OPEN_BRACKET);
    found.position = tape.position;
    found.line = tape.line;
    this.within = found;
    if (this.tables.length < MOST_LISTED && !this.tables.includes(found.path)) this.tables.push(found.path);
    if (found.path === this.wanted) return false;
    const first = tape.peek(true);
    if (first === OPEN_BRACE && this.records.length < MOST_LISTED) this.records.push(found);
    if (first === CLOSE_BRACKET && this.empties.length < MOST_LISTED) this.empties.push(found);
    if (first !== CLOSE_BRACKET) {
      do if (!tape.read()) return false;
      while (pass(tape, COMMA));
    }
    if (!pass(tape, CLOSE_BRACKET)) return false;
    this.within = null;
    return true;
  }

  /** The array that the object only wraps, if that is plain to see. */
  get wrapped(): Found | null {
    const isEmpty = this.records.length === 0;
    const arrays = isEmpty ? this.empties : this.records;
    if (this.isFeatureCollection) {
      const all = this.records.concat(this.empties);
      for (let at = 0; at < all.length; at++) if (all[at].path === "features") return all[at];
    }
    if (this.isRecord || (!isEmpty && arrays.length > 1)) return null;
    for (let at = 0; at < arrays.length; at++) {
      const array = arrays[at];
      if (array.isPayload || (array.isEnveloped && (!isEmpty || array.level.keys > 1))) return array;
    }
    return null;
  }
}

/** The question for an object that may be a record or the wrapping of one of these arrays. */
export function doubt(arrays: Found[]): string {
  const paths = arrays.slice(0, 10).map<string>((array: Found) => array.path);
  const advice = "Set `table` to the array that holds the rows, or `layout: values` if the object is itself a row.";
  return `The file is one object, with records under: ${paths.join(", ")}. ${advice}`;
}

function isEnvelope(words: string[]): bool {
  return words.some((word: string) => ENVELOPE.includes(word));
}

/** The words of `nextPage` or `next_page`, in lower case. */
function wordsOf(key: string): string[] {
  const words: string[] = [];
  let start = 0;
  for (let at = 0; at <= key.length; at++) {
    const code = key.charCodeAt(at);
    const isCapital = code >= 0x41 && code <= 0x5a;
    const isLetter = isCapital || isSmall(code);
    if (isLetter && !(isCapital && isSmall(key.charCodeAt(at - 1)))) continue;
    if (at > start) words.push(key.slice(start, at).toLowerCase());
    start = isLetter ? at : at + 1;
  }
  return words;
}

function isSmall(code: i32): bool {
  return code >= 0x61 && code <= 0x7a;
}
