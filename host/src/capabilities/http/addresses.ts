// Which addresses a granted name may lead to. Whoever controls a name can point it into the operator's network.
import ipaddr from "ipaddr.js";
import type { Resolver } from "./messages.ts";

export class NotPublic extends Error {}

/** `allowPrivate` is the rule's `private`. */
export function mayDial(hostname: string, address: string, allowPrivate: boolean): boolean {
  if (allowPrivate) return true;
  const parsed = ipaddr.process(address);
  if (isLocalName(hostname)) return parsed.range() === "loopback";
  // Of IPv6, only 2000::/3 is public. The rest holds old forms that wrap an IPv4 address, such as ::127.0.0.1.
  return parsed.range() === "unicast" && (parsed.kind() === "ipv4" || parsed.match(ipaddr.parseCIDR("2000::/3")));
}

/** The addresses to dial. One that is refused refuses the name, since any of them could be the one chosen. */
export async function addressesOf(hostname: string, allowPrivate: boolean, resolver: Resolver): Promise<string[]> {
  const addresses = await resolver(hostname);
  if (addresses.length === 0) throw new Error(`${hostname} has no address`);
  if (!addresses.every((address) => mayDial(hostname, address, allowPrivate))) throw new NotPublic();
  return addresses;
}

/** A name or address that says by itself that it is this machine. */
export function isThisMachine(hostname: string): boolean {
  const bare = hostname.replace(/^\[|\]$/g, "");
  return isLocalName(hostname) || (ipaddr.isValid(bare) && ipaddr.process(bare).range() === "loopback");
}

function isLocalName(hostname: string): boolean {
  return /(^|\.)localhost\.?$/.test(hostname);
}
