import { findZone } from "../../batch/convert/zone.ts";
import { suggest } from "../../support/nearest.ts";
import { Mistake } from "../mistake.ts";
import { zoneOf } from "../typing/arithmetic.ts";
import { asTimestamp, cast, coerce } from "../typing/convert.ts";
import {
  apply,
  constant,
  DATE,
  FLOAT,
  INT,
  INTERVAL,
  integer,
  isNumeric,
  type Node,
  TEXT,
  TIMESTAMP,
  textOf,
} from "../typing/node.ts";
import { spellingOf } from "../typing/spelling.ts";
import { unify } from "../typing/unify.ts";
import { type Bind, type Definition, kernel } from "./define.ts";

/** In the order of `Unit` in sdk-as/std/calendar.ts. */
const UNITS = "microsecond millisecond second minute hour day week month quarter year".split(" ");
const CLOCK_UNITS = UNITS.slice(0, 5);
const PARTS = [...UNITS, "dayofweek", "isodow", "dayofyear", "isoyear", "epoch"];
const SYNONYMS: Record<string, string> = {
  dow: "dayofweek",
  weekday: "dayofweek",
  doy: "dayofyear",
  dayofmonth: "day",
};
const INSTANT = { kind: "timestamp", unit: "us", zone: "UTC" } as const;
const SAMPLE = "timestamp '2024-03-09 14:05:30'";

function part(name: string, help: string, result: string, aliases?: string[]): Definition {
  const example: Definition["example"] = [`${name}(${SAMPLE})`, result];
  return { usage: `${name}(time)`, aliases, help, example, bind: ([time]) => partOf(name, time) };
}

export const TIME_FUNCTIONS: Definition[] = [
  part("year", "The year.", "2024"),
  part("quarter", "1 to 4.", "1"),
  part("month", "1 to 12.", "3"),
  part("week", "The week of the ISO year, 1 to 53.", "10", ["weekofyear"]),
  part("isoyear", "The year that `week` belongs to.", "2024"),
  part("day", "The day of the month.", "9", ["dayofmonth"]),
  part("dayofyear", "1 to 366.", "69"),
  part("dayofweek", "0 for Sunday to 6 for Saturday.", "6", ["weekday"]),
  part("isodow", "1 for Monday to 7 for Sunday.", "6"),
  part("hour", "0 to 23.", "14"),
  part("minute", "0 to 59.", "5"),
  part("second", "0 to 59.", "30"),
  part("epoch", "The seconds since 1970, or those of an interval, as a float.", "1709993130"),
  {
    usage: "date_part(part, time)",
    aliases: ["datepart"],
    help: "Any part above, or `millisecond` or `microsecond` within the minute. Also written `extract(part from time)`.",
    example: [`date_part('hour', ${SAMPLE})`, "14"],
    bind: ([name, time]) => partOf(chosen(name, PARTS), time),
  },
  {
    usage: "dayname(time)",
    help: "The weekday in English.",
    example: ["dayname(date '2024-03-09')", "Saturday"],
    bind: ([time]) => format([time, constant(TEXT, "%A")]),
  },
  {
    usage: "monthname(time)",
    help: "The month in English.",
    example: ["monthname(date '2024-03-09')", "March"],
    bind: ([time]) => format([time, constant(TEXT, "%B")]),
  },
  {
    usage: "date_trunc(unit, time)",
    aliases: ["datetrunc"],
    help: `The start of the ${UNITS.toReversed()
      .join(", ")
      .replace(/, (\w+)$/, " or $1")}. Weeks start on Monday.`,
    example: [`date_trunc('month', ${SAMPLE})`, "2024-03-01T00:00:00"],
    bind: ([unit, given]) => {
      const time = asTimestamp(given);
      return apply("date_trunc", time.type, time, unitOf(unit), zoneOf(time));
    },
  },
  {
    usage: "date_diff(unit, start, end)",
    aliases: ["datediff"],
    help: "How many boundaries of the unit lie between two times. Weeks are whole spans of seven days.",
    example: ["date_diff('month', date '2024-01-31', date '2024-02-01')", "1"],
    bind: ([unit, ...given]) => {
      const times = given.some(({ type }) => type.kind === "time")
        ? given.map((time) => clockOf(coerce(time, { kind: "time" }), chosen(unit, CLOCK_UNITS)))
        : unify(given.map((time) => asTimestamp(time))).values;
      return apply("date_diff", INT, ...times, unitOf(unit), zoneOf(times[0]));
    },
  },
  {
    usage: "time_bucket(width, time)",
    help: "The start of the interval of this width that the time falls in, counted from Monday 2000-01-03, or for months from 2000-01-01.",
    example: [`time_bucket(interval 15 minute, ${SAMPLE})`, "2024-03-09T14:00:00"],
    bind: ([width, given]) => {
      const time = asTimestamp(given);
      const start = apply("time_bucket", time.type, coerce(width, INTERVAL), time, zoneOf(time));
      return given.type.kind === "date" ? apply("date:timestamp", DATE, start) : start;
    },
  },
  {
    usage: "last_day(time)",
    help: "The last day of the month.",
    example: ["last_day(date '2024-02-10')", "2024-02-29"],
    bind: ([time]) => apply("last_day", DATE, wallClock(time)),
  },
  {
    usage: "make_date(year, month, day)",
    help: "The date with these parts.",
    example: ["make_date(2024, 3, 9)", "2024-03-09"],
    bind: kernel("make_date", "int64, int64, int64 -> date"),
  },
  {
    usage: "make_time(hour, minute, seconds)",
    help: "The time of day with these parts. Add it to a date for a timestamp.",
    example: ["make_time(14, 5, 30)", "14:05:30"],
    bind: kernel("make_time", "int64, int64, float64 -> time"),
  },
  {
    usage: "epoch_ms(value)",
    help: "The milliseconds since 1970 of a time, or the timestamp of such a number.",
    example: ["epoch_ms(86400000)", "1970-01-02T00:00:00"],
    bind: ([value]) => {
      if (isNumeric(value.type)) return apply("*:int", TIMESTAMP, coerce(value, INT), integer(1000));
      if (!value.untyped) return apply("epoch_ms", INT, asTimestamp(value));
      throw new Mistake("this could be a number or a time. Write `::bigint` or `::timestamp`.", value.at, "wrong-type");
    },
  },
  {
    usage: "to_timestamp(seconds)",
    help: "The instant this many seconds after 1970, in UTC.",
    example: ["to_timestamp(86400)", "1970-01-02T00:00:00Z"],
    bind: ([seconds]) => apply("to_timestamp", INSTANT, coerce(seconds, FLOAT)),
  },
  {
    usage: "timezone(zone, time)",
    help: "Of an instant, what the zone's clocks showed. Of a wall-clock time, the instant when they showed it. Also written `time at time zone zone`.",
    example: [`timezone('Europe/Berlin', ${SAMPLE})`, "2024-03-09T14:05:30+01:00"],
    bind: timezone,
  },
  {
    usage: "strftime(time, format)",
    help: "As text, with `%Y %y %m %d %H %I %M %S %p %f %g %j %a %A %b %B %u %w %V %G %z %%`. `%-d` and the like leave out zeros.",
    example: [`strftime(${SAMPLE}, '%-d %b %Y')`, "9 Mar 2024"],
    bind: format,
  },
  {
    usage: "strptime(text, format)",
    help: "The timestamp that the text spells, by a [pattern](values.md#patterns).",
    example: ["strptime('09/03/2024', '%d/%m/%Y')", "2024-03-09T00:00:00"],
    bind: reading(false),
  },
  {
    usage: "try_strptime(text, format)",
    help: "As `strptime`, but null where the text does not fit.",
    example: ["try_strptime('soon', '%d/%m/%Y')", "null"],
    bind: reading(true),
  },
];

function chosen(node: Node, names: string[]): string {
  const given = textOf(node, "the unit").toLowerCase();
  const name = Object.hasOwn(SYNONYMS, given) ? SYNONYMS[given] : given.replace(/s$/, "");
  if (names.includes(name)) return name;
  throw new Mistake(`"${given.slice(0, 40)}" is no unit here. ${suggest(given, names)}`, node.at);
}

function unitOf(node: Node): Node {
  return integer(UNITS.indexOf(chosen(node, UNITS)));
}

/** What the clocks of a timestamp's own zone show. */
function wallClock(given: Node): Node {
  const time = asTimestamp(given);
  return time.type.kind === "timestamp" && time.type.zone ? apply("wall clock", TIMESTAMP, time, zoneOf(time)) : time;
}

/** A time of day, on the first day of 1970. */
function clockOf(time: Node, name: string): Node {
  if (name === "epoch" || CLOCK_UNITS.includes(name)) return apply("//:int", TIMESTAMP, time, integer(1000));
  throw new Mistake(`a time of day has no ${name}.`, time.at, "wrong-type");
}

function partOf(name: string, given: Node): Node {
  if (given.asInterval) return partOf(name, given.asInterval);
  const { kind } = given.type;
  if (kind === "interval") {
    if (name === "epoch") return apply("epoch:interval", FLOAT, given);
    throw new Mistake("of an interval, only `epoch` can be taken. See also `date_diff`.", given.at, "wrong-type");
  }
  const time = kind === "time" ? clockOf(given, name) : given;
  return name === "epoch" ? apply(name, FLOAT, asTimestamp(time)) : apply(name, INT, wallClock(time));
}

function timezone([name, given]: Node[]): Node {
  const zone = textOf(name, "the zone");
  try {
    findZone(zone);
  } catch (error) {
    throw new Mistake((error as Error).message, name.at, "bad-time-zone");
  }
  const instant = { ...INSTANT, zone };
  const time = asTimestamp(given, true);
  if (time.type.kind === "timestamp" && time.type.zone) return wallClock(apply("same", instant, time));
  // Straight from the text, which may have an offset of its own.
  return cast(given.type.kind === "text" ? given : time, instant, false, { exact: true, timeZone: zone });
}

function format([given, pattern]: Node[]): Node {
  const time = asTimestamp(given);
  textOf(pattern, "the format");
  return apply("strftime", TEXT, time, { ...apply("time format", TEXT, pattern), at: pattern.at }, zoneOf(time));
}

function reading(lenient: boolean): Bind {
  return ([text, given]) => {
    const pattern = textOf(given, "the format");
    const value = { ...coerce(text, TEXT), at: text.op === "constant" ? text.at : given.at };
    const zone = spellingOf(value)?.timeZone ?? (pattern.includes("%z") ? "UTC" : undefined);
    return cast(value, zone ? { ...INSTANT, zone } : TIMESTAMP, lenient, { pattern });
  };
}
