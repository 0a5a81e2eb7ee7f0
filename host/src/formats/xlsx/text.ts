// Text in a workbook, which spells the characters that XML lacks as `_x001B_`.

const MARKUP: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

export function escapeText(text: string): string {
  return text.replace(/[&<>"\ufffe\uffff]|(?![\t\n\x7f-\x9f])\p{Cc}|_(?=x[\da-fA-F]{4})/gu, (char) => {
    return MARKUP[char] ?? `_x${char.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}_`;
  });
}

function unescapeText(text: string): string {
  if (!text.includes("_x")) return text;
  return text
    .replace(/_x([\da-fA-F]{4})_/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)))
    .toWellFormed();
}

/** Joins the runs of a cell's value or a shared string, leaving out the phonetic guides of Japanese text. */
export class TextRuns {
  private joined = "";
  private inText = false;
  private inGuide = false;

  open(name: string): void {
    if (name === "rPh") this.inGuide = true;
    this.inText = (name === "t" || name === "v") && !this.inGuide;
  }

  text(text: string): void {
    if (this.inText) this.joined += text;
  }

  close(name: string): void {
    if (name === "rPh") this.inGuide = false;
    this.inText = false;
  }

  take(): string {
    const text = unescapeText(this.joined);
    this.joined = "";
    return text;
  }
}
