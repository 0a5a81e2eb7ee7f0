/** `of` should be at least `atLeast` times as fast as `over`. Without `atLeast`, the ratio is only reported. */
export interface Target {
  of: string;
  over: string;
  atLeast?: number;
}

export interface Timing {
  /** The median of `samples`. */
  seconds: number;
  samples: number[];
  /** The highest of all rounds, for a whole process. */
  peakMiB?: number;
}

export interface Comparison {
  name: string;
  rows?: number;
  /** Set in a sweep. */
  size?: string;
  timings: Record<string, Timing>;
  targets: Target[];
}

export interface Figure {
  name: string;
  value: number;
  unit: string;
  atLeast?: number;
  atMost?: number;
}

export interface CaseResult {
  version: 1;
  title: string;
  machine: string;
  scale: number;
  comparisons: Comparison[];
  figures: Figure[];
}

/** The case's own figures, after one for each target of its comparisons. */
export function figuresOf({ comparisons, figures }: CaseResult): Figure[] {
  const ratios = comparisons.flatMap(({ name, timings, targets }) =>
    targets.map(({ of, over, atLeast }) => ({
      name: `${name}: speed of ${of} over ${over}`,
      value: timings[over].seconds / timings[of].seconds,
      unit: "×",
      atLeast,
    })),
  );
  return [...ratios, ...figures];
}

export function isMet({ value, atLeast = -Infinity, atMost = Infinity }: Figure): boolean {
  return value >= atLeast && value <= atMost;
}

/** Three significant digits, or all of a larger whole part. */
export function rounded(value: number): string {
  return value.toLocaleString("en-US", value >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
}
