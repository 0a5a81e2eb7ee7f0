const LONGEST_COMPARED = 64;
const MOST_LISTED = 12;

/** The end of a message about an unknown name: the nearest known one, or else the choices. */
export function suggest(name: string, known: readonly string[]): string {
  const ranked = known
    .map((candidate) => ({ candidate, distance: editDistance(fold(name), fold(candidate)) }))
    .sort((a, b) => a.distance - b.distance);
  const best = ranked[0];
  if (!best) return "There are none.";
  if (best.distance <= Math.max(2, name.length / 3)) return `Did you mean "${best.candidate}"?`;
  if (known.length <= MOST_LISTED) return `Choose from: ${known.join(", ")}.`;
  const nearest = ranked.slice(0, MOST_LISTED).map(({ candidate }) => candidate);
  return `The nearest are: ${nearest.join(", ")}.`;
}

function fold(name: string): string {
  return name.slice(0, LONGEST_COMPARED).toLowerCase();
}

function editDistance(a: string, b: string): number {
  let above = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const row = [i + 1];
    for (let j = 0; j < b.length; j++) {
      row.push(Math.min(above[j + 1] + 1, row[j] + 1, above[j] + (a[i] === b[j] ? 0 : 1)));
    }
    above = row;
  }
  return above[b.length];
}
