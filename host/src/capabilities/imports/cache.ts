import { Handles } from "../handles.ts";
import type { CacheName } from "../hub/caches.ts";
import type { Items } from "../items.ts";
import type { Link } from "../link.ts";
import { checkName } from "../refusal.ts";

const MOST_CACHES = 64;

/** The entries are in the hub, where every worker finds them. */
export function cacheImport(link: Link): object {
  const caches = new Handles<CacheName>("caches", MOST_CACHES);
  return {
    open(name: string, scope: CacheName["scope"]): number {
      link.allowed();
      const known = [...caches.open].find(([, cache]) => cache.name === name && cache.scope === scope);
      return known?.[0] ?? caches.add(() => ({ name: checkName(name), scope }));
    },
    get: (cache: number, keys: Items) => link.ask("cacheGet", caches.get(cache), keys),
    claim: (cache: number, keys: Items) => link.ask("cacheClaim", caches.get(cache), keys),
    put: (cache: number, keys: Items, values: Items, lifetime: bigint) =>
      link.ask("cachePut", caches.get(cache), keys, values, Number(lifetime)),
    delete: (cache: number, keys: Items) => link.ask("cacheDelete", caches.get(cache), keys),
    destroy: (cache: number) => link.ask("cacheDestroy", caches.get(cache)),
  };
}
