import { EventEmitter, once } from "node:events";
import { collect, countItems, countPairs, type Found, type Items, itemAt } from "../items.ts";
import { Refused } from "../refusal.ts";
import { CacheStore } from "../storage/cache-store.ts";
import type { BrokerSetup } from "./options.ts";
import type { Principal } from "./principal.ts";

const LONGEST_KEY = 4096;
const MOST_CLAIMS = 100_000;
const LONGEST_WAIT_MS = 15 * 60_000;
const SOONEST_SAVE_MS = 2000;
/** A save holds up the main thread, so the wait for the next is this many times as long as it took. */
const SAVE_SPACING = 50;

export interface CacheName {
  name: string;
  scope: "step" | "plugin";
}

export interface CacheUser {
  plugin: Principal;
  instance: string;
}

/** All that one plugin has cached, and who is fetching what. */
interface Shelf {
  store: CacheStore;
  claims: Map<string, CacheUser>;
  /** Set while the store has changes that are not on disk. */
  saving?: NodeJS.Timeout;
  lastSaveMs: number;
}

export class Caches {
  private readonly setup: BrokerSetup;
  private readonly shelves = new Map<string, Shelf>();
  private readonly events = new EventEmitter().setMaxListeners(0);

  constructor(setup: BrokerSetup) {
    this.setup = setup;
  }

  async get(user: CacheUser, cache: CacheName, items: Items): Promise<Found> {
    const { store, claims } = this.shelfOf(user.plugin);
    const keys = keysOf(user, cache, items);
    this.release(user.plugin, user.instance);
    const { signal } = user.plugin;
    const deadline = performance.now() + LONGEST_WAIT_MS;
    while (keys.some((key) => claims.has(key))) {
      const timeout = AbortSignal.timeout(Math.max(0, Math.ceil(deadline - performance.now())));
      await once(this.events, "unclaimed", { signal: timeout }).catch(() => {
        throw new Refused("unavailable", "Another instance has held its claim on a key for 15 minutes.");
      });
      signal.throwIfAborted();
    }
    return collect(keys.length, (i) => store.get(keys[i]));
  }

  claim(user: CacheUser, cache: CacheName, items: Items): { found: Found; yours: Uint8Array } {
    const { store, claims } = this.shelfOf(user.plugin);
    const keys = keysOf(user, cache, items);
    if (claims.size + keys.length > MOST_CLAIMS)
      throw new Refused("limit", `A plugin may claim ${MOST_CLAIMS} keys at most.`);
    const found = collect(keys.length, (i) => store.get(keys[i]));
    const yours = Uint8Array.from(keys, (key, i) => {
      if (found.present[i] || claims.has(key)) return 0;
      claims.set(key, user);
      return 1;
    });
    return { found, yours };
  }

  put(user: CacheUser, cache: CacheName, items: Items, values: Items, lifetime: number): void {
    countPairs(items, values);
    this.change(user, keysOf(user, cache, items), (store, key, i) => store.set(key, itemAt(values, i), lifetime));
  }

  delete(user: CacheUser, cache: CacheName, items: Items): void {
    this.change(user, keysOf(user, cache, items), (store, key) => store.delete(key));
  }

  destroy(user: CacheUser, cache: CacheName): void {
    this.shelfOf(user.plugin).store.deleteAll(prefixOf(user, cache));
    this.saveSoon(user.plugin);
  }

  /** Gives up the claims of one instance, or of them all. */
  release(plugin: Principal, instance?: string): void {
    const claims = this.shelves.get(shelfKey(plugin))?.claims;
    for (const [key, holder] of claims ?? []) {
      if (holder.plugin === plugin && holder.instance === (instance ?? holder.instance)) claims?.delete(key);
    }
    this.events.emit("unclaimed");
  }

  save(): void {
    for (const { saving } of this.shelves.values()) clearTimeout(saving);
    if (!this.setup.readOnly) for (const { store } of this.shelves.values()) store.save();
  }

  /** A run may never end, or be killed. */
  private saveSoon(plugin: Principal): void {
    const shelf = this.shelfOf(plugin);
    if (shelf.saving || this.setup.readOnly || !this.setup.stateFolder) return;
    const save = (): void => {
      const start = performance.now();
      shelf.saving = undefined;
      try {
        shelf.store.save();
      } catch (error) {
        // Losing a cache loses no rows, so the run goes on.
        plugin.warn((error as Error).message);
      }
      shelf.lastSaveMs = performance.now() - start;
    };
    shelf.saving = setTimeout(save, Math.max(SOONEST_SAVE_MS, SAVE_SPACING * shelf.lastSaveMs)).unref();
  }

  private change(user: CacheUser, keys: string[], edit: (store: CacheStore, key: string, index: number) => void): void {
    const { store, claims } = this.shelfOf(user.plugin);
    keys.forEach((key, index) => {
      edit(store, key, index);
      claims.delete(key);
    });
    this.saveSoon(user.plugin);
    this.events.emit("unclaimed");
  }

  private shelfOf(plugin: Principal): Shelf {
    const { grant, revealed, facts } = plugin;
    const key = shelfKey(plugin);
    const { stateFolder, clock } = this.setup;
    const shelf = this.shelves.get(key) ?? {
      store: new CacheStore(grant, revealed, facts.seesHidden ? undefined : stateFolder, () =>
        Number(clock ?? Date.now()),
      ),
      claims: new Map(),
      lastSaveMs: 0,
    };
    this.shelves.set(key, shelf);
    return shelf;
  }
}

/** JSON, so that no name is the start of another. */
function prefixOf({ plugin }: CacheUser, { name, scope }: CacheName): string {
  return Buffer.from(JSON.stringify([scope === "step" ? plugin.step : null, name])).toString("latin1");
}

function keysOf(user: CacheUser, cache: CacheName, items: Items): string[] {
  const prefix = prefixOf(user, cache);
  const { offsets } = items;
  const bytes = Buffer.from(items.bytes.buffer, items.bytes.byteOffset, items.bytes.length);
  const count = countItems(items);
  if (count > MOST_CLAIMS) throw new Refused("limit", `One call takes at most ${MOST_CLAIMS} keys.`);
  return Array.from({ length: count }, (_, i) => {
    if (offsets[i + 1] - offsets[i] > LONGEST_KEY)
      throw new Refused("limit", `A key has at most ${LONGEST_KEY} bytes.`);
    return prefix + bytes.toString("latin1", offsets[i], offsets[i + 1]);
  });
}

/** The steps that read a hidden column have caches apart, which are never stored. */
function shelfKey({ grant, facts }: Principal): string {
  return `${facts.seesHidden} ${grant.use}`;
}
