import { writeUrlEncoded } from "../std/url";
import { Text } from "../values/text";
import { Writer } from "../values/writer";

/** Enough of a URL to check a property and to request its origin. The host parses it in full. */
@final
export class Url {
  /** Such as `https://api.example.com:8443`. */
  origin: string = "";
  /** Starts with `/`, and has no query. */
  path: string = "/";
  /** Empty for a good URL; otherwise a sentence for `Property.issue`. */
  problem: string = "";

  constructor(url: string) {
    const lower = url.toLowerCase();
    const hostStart = lower.startsWith("https://") ? 8 : lower.startsWith("http://") ? 7 : 0;
    const pathEnd = firstOf(url, "?#", hostStart);
    const hostEnd = min(firstOf(url, "/", hostStart), pathEnd);
    this.origin = url.slice(0, hostEnd);
    if (hostEnd < pathEnd) this.path = url.slice(hostEnd, pathEnd);
    this.problem = hostStart
      ? problemOf(url, url.slice(hostStart, hostEnd))
      : "Start the URL with http:// or https://.";
  }

  /** Writes `value` so that it is one path segment or one query value, whatever it holds. */
  static escape(value: Text, out: Writer): void {
    writeUrlEncoded(value, out);
  }
}

function problemOf(url: string, authority: string): string {
  if (authority.includes("@")) return "A URL must not hold a user name or a password. Use a secret setting.";
  if (firstOf(url, "\t\r\n\\", 0) < url.length) return "A URL must not hold a line break, a tab or a backslash.";
  const colon = authority.indexOf(":", max(authority.indexOf("]"), 0));
  const host = colon < 0 ? authority : authority.slice(0, colon);
  if (host === "" || firstOf(host, " *%<>^|{}", 0) < host.length)
    return "The URL must name a host, as in https://example.com/.";
  const port = colon < 0 ? "80" : authority.slice(colon + 1);
  const number = i32.parse(port, 10);
  return number.toString() === port && number > 0 && number <= 65535 ? "" : "The URL's port must be from 1 to 65535.";
}

/** The first position from `start` of any of `characters`, or else the length. */
function firstOf(text: string, characters: string, start: i32): i32 {
  let index = start;
  while (index < text.length && !characters.includes(text.charAt(index))) index++;
  return index;
}
