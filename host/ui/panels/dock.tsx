import { type KeyboardEvent, useState } from "react";
import { Preview } from "../preview/preview.tsx";
import { useProblems } from "../state/queries.ts";
import { type Tab, useStore } from "../state/store.ts";
import { Grants } from "./grants.tsx";
import { Problems } from "./problems.tsx";
import { Run } from "./run.tsx";
import { Source } from "./source.tsx";

const PANELS = { Preview, Problems, Grants, Run, YAML: Source };
const TABS = Object.keys(PANELS) as Tab[];
const [LEAST, MOST] = [15, 85];

/** The tabs below the canvas. `collapsed` hides a preview that has nothing to show. */
export function Dock({ collapsed }: { collapsed: boolean }) {
  const tab = useStore((state) => state.tab);
  const { problems } = useProblems();
  const [percent, setPercent] = useState(56);
  const resize = (next: number): void => setPercent(Math.round(Math.min(MOST, Math.max(LEAST, next))));
  const counts: Partial<Record<Tab, number>> = {
    Problems: problems.length,
    Grants: problems.filter(({ category }) => category === "grant").length,
  };
  const Panel = PANELS[tab];
  const hidden = collapsed && tab === "Preview";
  return (
    <section className="dock" aria-label="Details" style={{ height: hidden ? undefined : `${percent}%` }}>
      <hr
        tabIndex={0}
        aria-label="Height of the details"
        aria-valuenow={percent}
        aria-valuemin={LEAST}
        aria-valuemax={MOST}
        onPointerDown={({ currentTarget, pointerId }) => currentTarget.setPointerCapture(pointerId)}
        onPointerMove={({ currentTarget, pointerId, clientY }) => {
          const whole = currentTarget.closest("main")?.getBoundingClientRect();
          if (whole && currentTarget.hasPointerCapture(pointerId))
            resize((100 * (whole.bottom - clientY)) / whole.height);
        }}
        onKeyDown={({ key }) => resize(percent + ({ ArrowUp: 5, ArrowDown: -5 }[key] ?? 0))}
      />
      <div role="tablist" aria-label="Details" onKeyDown={(event) => moveTab(event, tab)}>
        {TABS.map((each) => (
          <button
            key={each}
            id={`tab-${each}`}
            type="button"
            role="tab"
            aria-selected={each === tab}
            tabIndex={each === tab ? 0 : -1}
            onClick={() => useStore.setState({ tab: each })}
          >
            {each}
            {Boolean(counts[each]) && <span className="badge warning">{counts[each]}</span>}
          </button>
        ))}
      </div>
      <div role="tabpanel" aria-labelledby={`tab-${tab}`} hidden={hidden}>
        <Panel />
      </div>
    </section>
  );
}

function moveTab({ key }: KeyboardEvent, current: Tab): void {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (!step) return;
  const tab = TABS[(TABS.indexOf(current) + step + TABS.length) % TABS.length];
  useStore.setState({ tab });
  document.getElementById(`tab-${tab}`)?.focus();
}
