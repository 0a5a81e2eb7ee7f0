// Checks one JSON value and lists its tokens, so that a record is known to be sound before any of it is used.
// Most records differ from the one before only in their scalars. For those, all that lies between the scalars
// is compared in one go, and the tokens are brought up to date where they are.
import { Simd } from "../values/simd";
import { Bytes } from "../values/text";
import { Writer } from "../values/writer";
import { CLOSE_BRACE, CLOSE_BRACKET, COLON, COMMA, OPEN_BRACE, OPEN_BRACKET, QUOTE } from "./ascii";
import { JsonScanner } from "./json-scanner";
import { JsonKind, JsonToken } from "./json-token";

export const MOST_NESTING = 200;
/** Each try at a repeat that fails doubles the pause before the next, up to this many values. */
const LONGEST_PAUSE = 64;

enum Event {
  Scalar,
  Open,
  Close,
}

/** A scalar or a bracket of the value that was last read in full, and the bytes that led up to it. */
@unmanaged
class Landmark {
  event: Event = Event.Scalar;
  /** The token's offset on the tape. */
  token: i32 = 0;
  lead: usize = 0;
  leadSize: usize = 0;
  /** What a scalar has been in the repeats so far. */
  kinds: u8 = 0;
  whole: u8 = 0;
  scale: u16 = 0;
}

@final
export class JsonTape extends JsonScanner {
  tooDeep: bool = false;
  /** The last value has the keys and brackets of the one before, so its keys still have their notes. */
  repeats: bool = false;
  /** It repeats, and no scalar has a kind or more digits than an earlier repeat had in its place. */
  familiar: bool = false;
  private tokens: Writer = new Writer();
  private landmarks: Writer = new Writer();
  /** Line ends within the value that the landmarks are of. */
  private lines: i32 = 0;
  private pause: i32 = 0;
  private nextPause: i32 = 0;

  open(bytes: Bytes): void {
    super.open(bytes);
    this.forget();
  }

  /** The first token of the last value. Tokens are good until the next is read. */
  get root(): JsonToken {
    return changetype<JsonToken>(this.tokens.start);
  }

  /** The next value will be read in full. */
  forget(): void {
    this.landmarks.clear();
  }

  /** Reads the value at `position`, and returns whether it is sound. */
  read(): bool {
    this.hasLoneSurrogate = false;
    this.tooDeep = false;
    const tries = this.landmarks.length > 0 && --this.pause < 0;
    this.repeats = tries && this.readRepeat();
    if (!this.repeats) this.familiar = false;
    if (tries) {
      this.pause = this.repeats ? 0 : this.nextPause;
      this.nextPause = this.repeats ? this.nextPause >> 1 : min(this.nextPause * 2 + 1, LONGEST_PAUSE);
    }
    if (this.repeats) return true;
    const line = this.line;
    const sound = this.readInFull();
    this.lines = this.line - line;
    if (!sound) this.forget();
    return sound;
  }

  private readRepeat(): bool {
    const tokens = this.tokens.start;
    const last = this.landmarks.start + this.landmarks.length;
    let at = this.base + this.position;
    let familiar = true;
    for (let next = this.landmarks.start; next < last; next += offsetof<Landmark>()) {
      const landmark = changetype<Landmark>(next);
      const token = changetype<JsonToken>(tokens + landmark.token);
      const size = landmark.leadSize;
      if (size > this.end - at || Simd.commonPrefix(at, landmark.lead, size) !== size) return false;
      at += size;
      if (landmark.event === Event.Scalar) {
        at = this.scalar(token, at);
        if (token.kind & landmark.kinds && token.whole <= landmark.whole && token.scale <= landmark.scale) continue;
        if (token.kind === JsonKind.Fault) return false;
        familiar = false;
        landmark.kinds |= <u8>token.kind;
        landmark.whole = max(landmark.whole, token.whole);
        landmark.scale = max<u16>(landmark.scale, token.scale);
      } else if (landmark.event === Event.Open) token.start = at - 1;
      else token.end = at;
    }
    this.position = <i32>(at - this.base);
    this.line += this.lines;
    this.familiar = familiar;
    return true;
  }

  private readInFull(): bool {
    const tokens = this.tokens.clear();
    let at = this.base + this.position;
    let lead = at;
    // While a container is open, its `end` holds the offset of the container around it.
    let open = -1;
    let depth = 0;
    let inObject = false;
    this.forget();
    while (true) {
      let token = changetype<JsonToken>(tokens.reserve(2 * JsonToken.SIZE));
      if (inObject) {
        if (this.byteAt(at) !== QUOTE) break;
        at = this.string(token, at);
        if (token.kind === JsonKind.Fault) break;
        at = this.pastAnySpace(at);
        if (this.byteAt(at) !== COLON) break;
        at = this.pastAnySpace(at + 1);
        tokens.length += JsonToken.SIZE;
        token = token.following;
      }
      const first = this.byteAt(at);
      const offset = tokens.length;
      tokens.length += JsonToken.SIZE;
      if (first === OPEN_BRACE || first === OPEN_BRACKET) {
        this.tooDeep = ++depth > MOST_NESTING;
        if (this.tooDeep) break;
        inObject = first === OPEN_BRACE;
        token.set(inObject ? JsonKind.Object : JsonKind.Array, at, open);
        open = offset;
        lead = this.mark(Event.Open, offset, lead, ++at);
        at = this.pastAnySpace(at);
        if (this.byteAt(at) !== (inObject ? CLOSE_BRACE : CLOSE_BRACKET)) continue;
      } else {
        this.mark(Event.Scalar, offset, lead, at);
        at = this.scalar(token, at);
        lead = at;
        if (token.kind === JsonKind.Fault) break;
      }

      while (depth > 0) {
        at = this.pastAnySpace(at);
        if (this.byteAt(at) !== (inObject ? CLOSE_BRACE : CLOSE_BRACKET)) break;
        lead = this.mark(Event.Close, open, lead, ++at);
        const closed = changetype<JsonToken>(tokens.start + open);
        closed.span = tokens.length - open;
        open = <i32>closed.end;
        closed.end = at;
        inObject = --depth > 0 && changetype<JsonToken>(tokens.start + open).kind === JsonKind.Object;
      }
      if (depth === 0) {
        this.position = <i32>(at - this.base);
        return true;
      }
      if (this.byteAt(at) !== COMMA) break;
      at = this.pastAnySpace(at + 1);
    }
    this.position = <i32>(min(at, this.end) - this.base);
    return false;
  }

  @inline
  private mark(event: Event, token: i32, lead: usize, end: usize): usize {
    const landmark = changetype<Landmark>(this.landmarks.extend(<i32>offsetof<Landmark>()));
    landmark.event = event;
    landmark.token = token;
    landmark.lead = lead;
    landmark.leadSize = end - lead;
    landmark.kinds = 0;
    landmark.whole = 0;
    landmark.scale = 0;
    return end;
  }
}
