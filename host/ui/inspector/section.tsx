import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Plain } from "../parts/text.tsx";

/** `closed` is only how it starts. */
export function Section({ title, closed, children }: { title: string; closed?: boolean; children: ReactNode }) {
  const [open] = useState(!closed);
  return (
    <details className="section" open={open}>
      <summary>
        <ChevronRight aria-hidden /> <Plain>{title}</Plain>
      </summary>
      {children}
    </details>
  );
}
