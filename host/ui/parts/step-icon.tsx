import {
  Bell,
  Braces,
  Columns3,
  CreditCard,
  Database,
  EyeOff,
  FileInput,
  FileOutput,
  FileText,
  Funnel,
  Globe,
  type LucideIcon,
  Merge,
  Percent,
  Puzzle,
  Radio,
  Rows3,
  ScrollText,
  Shapes,
  Sigma,
  Sprout,
  Table2,
  Terminal,
  Type,
} from "lucide-react";
import type { Manifest } from "../../src/contract/documents.ts";

/** For steps that bring no icon: by `use`, or else by category. */
const ICONS = new Map<string | undefined, LucideIcon>(
  Object.entries({
    read: FileInput,
    write: FileOutput,
    cast: Shapes,
    filter: Funnel,
    aggregate: Sigma,
    lookup: Merge,
    json: Braces,
    "wasi-command": Terminal,
    Columns: Columns3,
    Databases: Database,
    Debugging: ScrollText,
    Formats: FileText,
    Numbers: Percent,
    Payments: CreditCard,
    Privacy: EyeOff,
    Process: Bell,
    Rows: Rows3,
    Sources: Sprout,
    Streams: Radio,
    Tables: Table2,
    Text: Type,
    Web: Globe,
  }),
);

export function StepIcon({ use, manifest }: { use: string; manifest?: Manifest }) {
  const Icon = ICONS.get(use) ?? ICONS.get(manifest?.category?.[0]) ?? Puzzle;
  const { source, parser, transform, sink, exporter } = manifest?.kinds ?? {};
  const tone = transform ? "transform" : source || parser ? "source" : sink || exporter ? "sink" : undefined;
  return (
    <span className="step-icon" data-tone={tone}>
      {manifest?.icon ? (
        // As an image, SVG runs no script and fetches nothing.
        <img alt="" src={`data:image/svg+xml,${encodeURIComponent(manifest.icon.toWellFormed())}`} />
      ) : (
        <Icon aria-hidden />
      )}
    </span>
  );
}
