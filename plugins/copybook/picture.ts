import { MOST_RECORD_BYTES } from "sluiceway/sdk/formats";

/** What a PICTURE string says about a field. */
export class Picture {
  /** The characters that it takes when shown. */
  size: i32 = 0;
  digits: i32 = 0;
  /** Digits after the point. Negative when trailing `P`s stand for zeros. */
  scale: i32 = 0;
  signed: bool = false;
  isText: bool = false;
  /** It has signs, blanks or marks of the kind that a report prints. */
  edited: bool = false;
  /** The point is a character of the field. */
  showsPoint: bool = false;
  /** The program has DECIMAL-POINT IS COMMA, so the comma and the period change places. */
  commaIsPoint: bool = false;
  /** Its marks make more sense the other way round. */
  doubtful: bool = false;
  /** The digits before the last mark between thousands, or -1. */
  private grouped: i32 = -1;
  private pastPoint: bool = false;
  /** Of a run of `+`, `-` or `$`, all but the first stand for digits. */
  private floating: string = "";

  /** Null when it is not valid, or is of a kind that cannot be read, such as `N`. */
  static parse(text: string, commaIsPoint: bool): Picture | null {
    const picture = new Picture();
    picture.commaIsPoint = commaIsPoint;
    const symbols = text.toUpperCase().replace("CR", "-_").replace("DB", "-_");
    for (let at = 0; at < symbols.length; at++) {
      let symbol = symbols.charAt(at);
      if (commaIsPoint && ",.".includes(symbol)) symbol = symbol === "," ? "." : ",";
      let count = 1;
      if (symbols.charAt(at + 1) === "(") {
        const close = symbols.indexOf(")", at);
        count = close < 0 ? -1 : wholeNumber(symbols.slice(at + 2, close));
        at = close;
      }
      if (count < 1 || !picture.add(symbol, count) || picture.size > MOST_RECORD_BYTES) return null;
    }
    if (picture.grouped >= 0 && !picture.pastPoint && picture.digits - picture.grouped !== 3) picture.doubtful = true;
    return picture.isText || picture.digits > 0 ? picture : null;
  }

  /** The digits of the type that holds every value. */
  get precision(): i32 {
    return max(this.digits - min(this.scale, 0), this.scale);
  }

  private add(symbol: string, count: i32): bool {
    if (symbol === "S") this.signed = true;
    else if (symbol === "V") this.pastPoint = true;
    else if (symbol === "P") {
      if (this.digits === 0) this.pastPoint = true;
      this.scale += this.pastPoint ? count : -count;
    } else {
      this.size += count;
      if (symbol === ",") this.grouped = this.digits;
      if (",.".includes(symbol) && this.showsPoint) this.doubtful = true;
      if ("XA0/".includes(symbol)) this.isText = true;
      else if ("9Z*".includes(symbol)) this.addDigits(count);
      else if ("+-$".includes(symbol)) {
        this.addDigits(count - i32(!this.floating.includes(symbol)));
        this.floating += symbol;
      } else if (symbol === ".") {
        this.pastPoint = true;
        this.showsPoint = true;
      } else if (!",B_".includes(symbol)) return false;
      this.edited = this.edited || (symbol !== "9" && !(symbol === "." && this.signed));
    }
    return true;
  }

  private addDigits(count: i32): void {
    this.digits += count;
    if (this.pastPoint) this.scale += count;
  }
}

/** The value of up to nine digits, or -1. */
export function wholeNumber(word: string): i32 {
  for (let at = 0; at < word.length; at++) if (!"0123456789".includes(word.charAt(at))) return -1;
  return word.length > 0 && word.length <= 9 ? i32.parse(word) : -1;
}
