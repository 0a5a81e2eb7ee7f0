import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

/** What a panel says when it has nothing to show. */
export function Blank({ icon: Icon, children }: { icon: LucideIcon; children: ReactNode }) {
  return (
    <div className="blank">
      <Icon aria-hidden />
      <p>{children}</p>
    </div>
  );
}
