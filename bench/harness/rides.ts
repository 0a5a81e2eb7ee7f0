// Seeded rows with the columns and widths of New York's 2013 taxi records: 21 columns, about 200 bytes.
import { closeSync, openSync, writeSync } from "node:fs";

export const RIDE_COLUMNS = [
  ...["medallion", "hack_license", "vendor_id", "payment_type", "fare_amount", "surcharge", "mta_tax"],
  ...["tip_amount", "tolls_amount", "total_amount", "rate_code", "pickup_datetime", "dropoff_datetime"],
  ...["passenger_count", "trip_time_in_secs", "trip_distance", "pickup_longitude", "pickup_latitude"],
  ...["dropoff_longitude", "dropoff_latitude", "credit_card"],
];

const ROWS_A_WRITE = 10_000;
const FIRST_PICKUP = Date.UTC(2013, 0, 13) / 1000;
const CARD_PREFIXES = ["4", "4", "51", "54", "37", "6011"];

/** Gives whole numbers from 0 up to `below`; the same seed gives the same ones. */
export type Random = (below: number) => number;

export function seeded(seed: number): Random {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  return (below) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return Math.floor(((state >>> 0) / 2 ** 32) * below);
  };
}

/** A made-up card number with a right check digit. */
export function cardNumber(random: Random): string {
  const prefix = CARD_PREFIXES[random(CARD_PREFIXES.length)];
  const filler = `${1e7 + random(9e7)}${1e7 + random(9e7)}`;
  const body = (prefix + filler).slice(0, prefix === "37" ? 14 : 15);
  let sum = 0;
  for (let place = 0; place < body.length; place++) {
    const digit = Number(body[body.length - 1 - place]) * (place % 2 === 0 ? 2 : 1);
    sum += digit > 9 ? digit - 9 : digit;
  }
  return body + ((10 - (sum % 10)) % 10);
}

/** Writes a CSV file. `change` may alter each row's fields before they are joined, unquoted. */
export function writeRides(path: string, rows: number, change?: (fields: string[], row: number) => void): void {
  const random = seeded(2013);
  const hexWord = () => (2 ** 32 + random(2 ** 32)).toString(16).slice(1).toUpperCase();
  const ids = Array.from({ length: Math.min(rows, 30_000) }, () => hexWord() + hexWord() + hexWord() + hexWord());
  const file = openSync(path, "w");
  let text = `${RIDE_COLUMNS.join(",")}\n`;
  for (let row = 0; row < rows; row++) {
    const fields = ride(random, ids, FIRST_PICKUP + Math.floor(row / 5));
    change?.(fields, row);
    text += `${fields.join(",")}\n`;
    if (row % ROWS_A_WRITE === 0) {
      writeSync(file, text);
      text = "";
    }
  }
  writeSync(file, text);
  closeSync(file);
}

function ride(random: Random, ids: string[], pickup: number): string[] {
  const byCard = random(100) < 46;
  const [fare, surcharge, tax] = [250 + 50 * random(70), 50 * random(3), 50];
  const [tip, tolls] = [byCard ? random(fare / 4) : 0, random(20) === 0 ? 480 : 0];
  const seconds = 60 * (2 + random(35));
  const position = () => [(-74_020_000 + random(90_000)) / 1e6, (40_700_000 + random(100_000)) / 1e6];
  return [
    ids[random(ids.length)],
    ids[random(ids.length)],
    random(2) === 0 ? "VTS" : "CMT",
    byCard ? "CRD" : "CSH",
    ...[fare, surcharge, tax, tip, tolls, fare + surcharge + tax + tip + tolls].map((cents) => cents / 100),
    1,
    wallClock(pickup),
    wallClock(pickup + seconds),
    1 + random(6),
    seconds,
    (20 + random(1200)) / 100,
    ...position(),
    ...position(),
    byCard ? cardNumber(random) : "",
  ].map(String);
}

const clockReadings = new Map<number, string>();

function wallClock(seconds: number): string {
  const minute = Math.floor(seconds / 60);
  const text = clockReadings.get(minute) ?? new Date(minute * 60_000).toISOString().slice(0, 17).replace("T", " ");
  clockReadings.set(minute, text);
  return text + String(seconds % 60).padStart(2, "0");
}
