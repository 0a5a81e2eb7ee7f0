// Secrets that the embedder gives for one call or session, in place of the environment or a file.
import type { Setting } from "../../contract/documents.ts";
import { isMapping } from "../../support/plain.ts";
import { callEmbedder } from "./embedder.ts";
import type { BrokerSetup } from "./options.ts";

/** What the source had under a name. No pipeline can spell one of these. */
export class GivenSecret {
  constructor(
    readonly name: string,
    readonly value: unknown,
  ) {}
}

export class GivenSecrets {
  private readonly fetched = new Map<string, Promise<unknown>>();

  constructor(private readonly setup: BrokerSetup) {}

  /** A plugin's settings with each `{ secret: NAME }` fetched. */
  async fill(
    use: string,
    declared: readonly Setting[],
    given: Record<string, unknown>,
  ): Promise<Record<string, unknown>> {
    const filled = { ...given };
    for (const { name } of declared.filter(({ kind }) => kind === "secret")) {
      const source = Object.hasOwn(given, name) ? given[name] : undefined;
      if (isMapping(source) && typeof source.secret === "string" && Object.keys(source).length === 1) {
        filled[name] = new GivenSecret(source.secret, await this.fetch(use, source.secret));
      } else if (source === undefined && use === this.setup.opened) {
        // Only here: in a pipeline, two plugins may each have an `api-key` for a service of their own.
        const value = await this.fetch(use, name);
        if (value !== undefined) filled[name] = new GivenSecret(name, value);
      }
    }
    return filled;
  }

  private async fetch(plugin: string, name: string): Promise<unknown> {
    const { secrets = {}, tenant } = this.setup;
    if (typeof secrets !== "function") return Object.hasOwn(secrets, name) ? secrets[name] : undefined;
    const key = JSON.stringify([plugin, name]);
    const task = { code: "secret-failed", subject: `fetching the secret "${name}"`, plugin };
    const fetching = this.fetched.get(key) ?? callEmbedder(this.setup, task, () => secrets(name, { tenant, plugin }));
    this.fetched.set(key, fetching);
    fetching.catch(() => this.fetched.delete(key));
    return fetching;
  }
}
