import type { HttpRule } from "./grant.ts";

const ORIGIN = /^(https?:\/\/)(\*\.)?([^/\\?#@*\s]+)\/?$/i;
const HOST = /^(\[[\da-f:]+\]|[\w-]+(\.[\w-]+)*)$/;

/** Scheme, host and port in one spelling, with `*.` kept. Undefined when `text` is more or less than an origin. */
export function canonicalOrigin(text: string): string | undefined {
  const [, scheme, wildcard = "", authority] = ORIGIN.exec(text) ?? [];
  if (!authority || !URL.canParse(scheme + authority)) return undefined;
  const url = new URL(scheme + authority);
  const host = url.hostname.replace(/\.$/, "");
  if (!HOST.test(host) || (wildcard && isAddress(host))) return undefined;
  return `${url.protocol}//${wildcard}${host}${url.port && `:${url.port}`}`;
}

/** Whether the host name of a parsed URL is an IP address. */
export function isAddress(hostname: string): boolean {
  return /^(\[|[\d.]+$)/.test(hostname);
}

/** Both are canonical. A wildcard stands for one whole label or more. */
export function coversOrigin(granted: string, origin: string): boolean {
  const [scheme, rest] = granted.split("*");
  if (rest === undefined) return granted === origin;
  return origin.startsWith(scheme) && origin.slice(scheme.length).endsWith(rest);
}

/** A path with dot segments resolved and each character in one spelling. */
export function canonicalPath(path: string): string {
  const url = new URL("http://host");
  url.pathname = path;
  return url.pathname.replace(/%[\da-f]{2}/gi, (escaped) => {
    const char = unescapeByte(escaped);
    return /[\w.~-]/.test(char) ? char : escaped.toUpperCase();
  });
}

/** Both are canonical. A granted path covers itself and whole segments below it. */
export function coversPath(granted: string, path: string): boolean {
  if (granted === "/" || granted === path) return true;
  return path.startsWith(granted.endsWith("/") ? granted : `${granted}/`) && !mayClimb(path);
}

/** Some servers unescape a path, even twice, or drop `;…` from its segments, before they resolve `..`. */
function mayClimb(path: string): boolean {
  const unescaped = path.replace(/%(25)+(?=[\da-f]{2})/gi, "%").replace(/%[\da-f]{2}/gi, unescapeByte);
  return /[/\\]\.\.([/\\;?#\s\0]|$)/.test(unescaped);
}

function unescapeByte(escaped: string): string {
  return String.fromCharCode(Number.parseInt(escaped.slice(1), 16));
}

/** One request, or all those below a path. The origin and the path are canonical. */
export interface Target {
  origin: string;
  method: string;
  path: string;
  secrets: readonly string[];
}

/** The first rule that allows all of `target`. Rules do not add up: a secret goes only where its own rule does. */
export function ruleFor(rules: readonly HttpRule[], target: Target): HttpRule | undefined {
  return rules.find(
    (rule) =>
      coversOrigin(rule.origin, target.origin) &&
      rule.methods.includes(target.method) &&
      coversPath(rule.path, target.path) &&
      target.secrets.every((secret) => rule.secrets.includes(secret)),
  );
}
