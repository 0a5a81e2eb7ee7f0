import { usageError } from "../../support/errors.ts";
import { SECONDS_PER_DAY } from "./calendar.ts";

/** Seconds ahead of UTC at an instant, which is in seconds since 1970. */
export type Zone = (instant: number) => number;

/** Date ends a little after this. */
const FARTHEST_DAY = 99_000_000;
const MOST_DAYS_KEPT = 100_000;
const OFFSET = /^([+-])(\d\d?)(?::?([0-5]\d)(?::([0-5]\d))?)?$/;

/** Intl takes BST for Bangladesh and IST for India. The tz database's own few mean what people mean by them. */
const ABBREVIATION = /^(?!(GMT|UCT|CET|EET|MET|WET|EST|MST|HST|Egypt)$)[a-z]{2,4}T$/i;
/** Files hold these as the fixed offsets that they are, but people mean zones with summer time. */
const WINTER_ONLY = /^(EST|MST)$/i;
const ADVICE = "Use UTC, an offset such as +01:00, or a name such as Europe/Berlin.";

/** For a zone that a person typed. */
export function refuseAbbreviation(name: string): void {
  if (ABBREVIATION.test(name) || WINTER_ONLY.test(name))
    throw usageError("bad-time-zone", `"${name}" is an abbreviation, which can mean several time zones. ${ADVICE}`);
}

/** `+01:00`, `-0530` or `+2` in seconds, or NaN. */
export function readOffset(text: string): number {
  const [, sign, hours, minutes = 0, seconds = 0] = OFFSET.exec(text) ?? [];
  const size = Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
  return size < SECONDS_PER_DAY ? (sign === "-" ? 0 - size : size) : Number.NaN;
}

/** UTC and fixed offsets do without Intl, which is slow to start. */
export function findZone(name: string): Zone {
  const fixed = /^(UTC|Z|Etc\/UTC)$/i.test(name) ? 0 : readOffset(name);
  if (!Number.isNaN(fixed)) return () => fixed;
  if (!WINTER_ONLY.test(name)) refuseAbbreviation(name);
  try {
    return byDay(new Intl.DateTimeFormat("en-US", { timeZone: name, timeZoneName: "longOffset" }));
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw usageError("bad-time-zone", `"${name}" is not a known time zone. ${ADVICE}`);
  }
}

/** Intl takes microseconds to answer, so it is asked once about each day, in which clocks change at most once. */
function byDay(format: Intl.DateTimeFormat): Zone {
  const ask: Zone = (instant) => {
    const offset = format.format(instant * 1000).split("GMT")[1];
    return offset ? readOffset(offset.replace("\u2212", "-")) : 0;
  };
  const days = new Map<number, { before: number; change: number; after: number }>();
  return (instant) => {
    const day = Math.max(-FARTHEST_DAY, Math.min(Math.floor(instant / SECONDS_PER_DAY), FARTHEST_DAY));
    let known = days.get(day);
    if (!known) {
      let early = day * SECONDS_PER_DAY;
      const before = days.get(day - 1)?.after ?? ask(early);
      known = { before, change: early + SECONDS_PER_DAY, after: ask(early + SECONDS_PER_DAY) };
      while (known.before !== known.after && known.change - early > 1) {
        const middle = Math.floor((early + known.change) / 2);
        if (ask(middle) === known.before) early = middle;
        else known.change = middle;
      }
      if (days.size >= MOST_DAYS_KEPT) days.clear();
      days.set(day, known);
    }
    return instant < known.change ? known.before : known.after;
  };
}

/** The offset in force when the zone's clocks show `wall`, or the reason why there is not exactly one. */
export function offsetOfWallClock(zone: Zone, wall: number): number | string {
  const early = zone(wall - SECONDS_PER_DAY);
  const late = zone(wall + SECONDS_PER_DAY);
  if (early === late) return early;
  const earlyFits = zone(wall - early) === early;
  if (earlyFits !== (zone(wall - late) === late)) return earlyFits ? early : late;
  return earlyFits
    ? 'happens twice in this time zone, as the clocks go back; give it an offset, or set "time-zone" to one'
    : 'never happens in this time zone, as the clocks go forward; check "time-zone"';
}
