// The review of a pipeline's grants, and the two changes that a person can make to them.
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { approve, type Review, reviewRequests, revoke } from "../../grants/edit.ts";
import { type Grants, grantFor, sameReference } from "../../grants/grant.ts";
import { describeRequests } from "../../grants/lines.ts";
import { parseGrants } from "../../grants/parse.ts";
import { unrequested } from "../../grants/requests.ts";
import type { Explanation, PluginUse } from "../../pipeline/results.ts";
import { usageError } from "../../support/errors.ts";
import { readTextFile, writeTextFile } from "../../support/yaml.ts";
import type { Consent, GrantView } from "./api.ts";

type Use = PluginUse & { step: string };

/** The grant file beside a pipeline, as it is now. */
export class GrantFile {
  private readonly text: string;
  private readonly folder: string;
  private readonly grants: Grants;

  constructor(private readonly file: string) {
    this.text = existsSync(file) ? readTextFile(file, "grant file") : "";
    this.folder = dirname(file);
    this.grants = parseGrants({ text: this.text, file }, this.folder);
  }

  views(plan: Explanation): GrantView[] {
    return this.review(plan).map(({ view }) => view);
  }

  /** Grants only what the person saw: a plugin may have been rebuilt since. */
  approve(plan: Explanation, consent: Consent): void {
    const { review } =
      this.review(plan).find(({ view: { use, digest, asks, has } }) =>
        isDeepStrictEqual({ use, digest, asks, has }, consent),
      ) ?? {};
    if (!review) throw usageError("review-outdated", "This plugin or its requests have changed. Review them again.");
    writeTextFile(this.file, approve(this.text, [review]), "grant file");
  }

  revoke(use: string): void {
    const text = revoke(this.text, use);
    if (text !== this.text) writeTextFile(this.file, text, "grant file");
  }

  private review({ steps }: Explanation): { view: GrantView; review?: Review }[] {
    const all = steps.flatMap(({ id, plugins }) => plugins.map((plugin): Use => ({ ...plugin, step: id })));
    const firsts = all.filter((one) => all.find(({ use }) => sameReference(use, one.use)) === one);
    return firsts.map((first) => {
      const uses = all.filter(({ use }) => sameReference(use, first.use));
      const [review] = reviewRequests(this.grants, uses, this.folder);
      return { view: this.view(uses, review), review };
    });
  }

  private view(uses: Use[], review: Review | undefined): GrantView {
    const [{ use, digest, bundled, manifest }] = uses;
    const grant = grantFor(this.grants, uses[0]);
    const listed = (asked: Use[]): string[] =>
      describeRequests(
        unrequested(
          grant.stale ?? grant,
          asked.map(({ requests }) => requests),
          this.folder,
        ),
      );
    const has = listed([]);
    return {
      use,
      version: manifest.version,
      bundled,
      digest,
      previousDigest: review?.previousDigest,
      pending: review !== undefined,
      asks: review?.asks ?? [],
      has,
      unasked: listed(uses),
      columnRules: grant.columns && { allow: grant.columns.allow, deny: grant.columns.deny },
      sees: uses.map(({ step, sees }) => ({ step, columns: sees })),
    };
  }
}
