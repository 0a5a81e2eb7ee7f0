import type { CacheName } from "../broker/caches.ts";
import type { Channel } from "../channel.ts";
import { Handles } from "../handles.ts";
import type { Items } from "../items.ts";
import { checkName } from "../refusal.ts";

const MOST_CACHES = 64;

/** The entries are in the broker, where every worker finds them. */
export function cacheImport(channel: Channel): object {
  const caches = new Handles<CacheName>("caches", MOST_CACHES);
  return {
    open(name: string, scope: CacheName["scope"]): number {
      channel.allowed();
      const known = [...caches.open].find(([, cache]) => cache.name === name && cache.scope === scope);
      return known?.[0] ?? caches.add(() => ({ name: checkName(name), scope }));
    },
    get: (cache: number, keys: Items) => channel.ask("cacheGet", caches.get(cache), keys),
    claim: (cache: number, keys: Items) => channel.ask("cacheClaim", caches.get(cache), keys),
    put: (cache: number, keys: Items, values: Items, lifetime: bigint) =>
      channel.ask("cachePut", caches.get(cache), keys, values, Number(lifetime)),
    delete: (cache: number, keys: Items) => channel.ask("cacheDelete", caches.get(cache), keys),
    destroy: (cache: number) => channel.ask("cacheDestroy", caches.get(cache)),
  };
}
