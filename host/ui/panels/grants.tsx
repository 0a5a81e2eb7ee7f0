import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ShieldCheck } from "lucide-react";
import type { GrantView } from "../../src/server/workbench/api.ts";
import { Blank } from "../parts/blank.tsx";
import { ProblemList } from "../parts/problem-list.tsx";
import { StepIcon } from "../parts/step-icon.tsx";
import { Plain } from "../parts/text.tsx";
import { look } from "../state/disk.ts";
import { asking, useManifest, useStamp } from "../state/queries.ts";
import { call, problemsOf } from "../state/server.ts";
import { draftOf, inTurn, useDraft } from "../state/store.ts";

export function Grants() {
  const { data, error } = useQuery({ ...asking("grants", useDraft(), useStamp()), placeholderData: keepPreviousData });
  if (error)
    return (
      <div className="scroll padded">
        <ProblemList placed problems={problemsOf(error)} />
      </div>
    );
  if (!data) return <Blank icon={ShieldCheck}>Asking the plugins what they need…</Blank>;
  if (data.length === 0)
    return (
      <Blank icon={ShieldCheck}>
        No plugin is set up yet. Each one that you add is listed here, with all that it can reach.
      </Blank>
    );
  const weight = ({ pending, has }: GrantView): number => (pending ? 2 : Math.sign(has.length));
  return (
    <div className="scroll padded grants">
      {data
        .toSorted((a, b) => weight(b) - weight(a))
        .map((view) => (
          <Review key={view.use} view={view} />
        ))}
    </div>
  );
}

function Review({ view }: { view: GrantView }) {
  const { use, version, bundled, digest, previousDigest, pending, asks, has, unasked, columnRules, sees } = view;
  const changing = (change: () => Promise<void>) => () => inTurn(() => change().finally(look));
  const approve = changing(() => call("approve", { ...draftOf(), consent: { use, digest, asks, has } }));
  const revoke = changing(() => call("revoke", { file: draftOf().file, use }));
  const [tone, state] = pending
    ? ["warning", previousDigest ? "Changed since it was granted" : "Needs approval"]
    : has.length > 0
      ? ["success", "Granted"]
      : ["", "No outside access"];
  return (
    <article className="review" aria-label={use} data-pending={pending || undefined}>
      <header>
        <StepIcon use={use} manifest={useManifest(use)} />
        <h2>
          <Plain>{use}</Plain>
        </h2>
        <span className="muted">
          <Plain>{version}</Plain>
          {bundled && " · bundled"}
        </span>
        <span className={`badge ${tone}`}>{state}</span>
        {has.length > 0 && (
          <button type="button" className="button" onClick={revoke}>
            Revoke
          </button>
        )}
        {pending && (
          <button type="button" className="button primary" onClick={approve}>
            Approve
          </button>
        )}
      </header>
      <dl>
        <Facts term={previousDigest ? "Newly asks to" : "Asks to"} lines={asks} strong />
        <Facts term={pending ? "Would keep" : "May"} lines={has.filter((phrase) => !unasked.includes(phrase))} />
        <Facts term="Has, but does not ask to" lines={unasked} />
        {[...Map.groupBy(sees, ({ columns }) => columns.join(", ") || "no column")].map(([columns, uses]) => (
          <Facts
            key={columns}
            term={`In ${[...new Set(uses.map(({ step }) => step))].join(", ")}, sees`}
            lines={[columns]}
          />
        ))}
        <Facts term="May see only" lines={columnRules?.allow ?? []} />
        <Facts term="Never sees" lines={columnRules?.deny ?? []} />
        <Facts term="Digest was" lines={previousDigest ? [previousDigest] : []} fixed />
        <Facts term={previousDigest ? "Digest is now" : "Digest"} lines={bundled && !pending ? [] : [digest]} fixed />
      </dl>
    </article>
  );
}

function Facts({ term, lines, strong, fixed }: { term: string; lines: string[]; strong?: boolean; fixed?: boolean }) {
  if (lines.length === 0) return null;
  return (
    <div className={strong ? "strong" : fixed ? "fixed" : undefined}>
      <dt>{term}</dt>
      {[...new Set(lines)].map((line) => (
        <dd key={line}>
          <Plain>{line}</Plain>
        </dd>
      ))}
    </div>
  );
}
