/** Text with `{name}` in it, such as a URL or a message. `{{` and `}}` stand for the braces themselves. */
@final
export class Template {
  /** The text before each name, and last the text after them all. */
  readonly pieces: string[] = [];
  readonly names: string[] = [];
  /** Empty for a good template; otherwise a sentence for `Property.issue`. */
  problem: string = "";

  constructor(text: string) {
    let piece = "";
    let from = 0;
    for (let at = 0; at < text.length; at++) {
      const char = text.charAt(at);
      if (char !== "{" && char !== "}") continue;
      const close = text.indexOf("}", at);
      if (text.charAt(at + 1) === char) {
        piece += text.slice(from, ++at);
      } else if (close > at + 1) {
        this.pieces.push(piece + text.slice(from, at));
        this.names.push(text.slice(at + 1, close));
        piece = "";
        at = close;
      } else {
        this.problem = `The brace at position ${at + 1} encloses no name. Write {{ or }} for a brace itself.`;
      }
      from = at + 1;
    }
    this.pieces.push(piece + text.slice(from));
  }
}
