// Each transform on payments: its properties, and the same logic in plain JavaScript and in DuckDB's SQL.
import type { Row } from "../../host/src/index.ts";
import { maskPayment, type Payment } from "./payments.ts";
import { maskInSql } from "./shapes.ts";

export interface StepJob {
  name: string;
  large: number;
  properties: Record<string, unknown>;
  plain(rows: Payment[]): Row[];
  /** From the table `t`, all of text. */
  sql: string;
}

const NETWORKS: [RegExp, string][] = [
  [/^4/, "Visa"],
  [/^5[1-5]/, "Mastercard"],
  [/^3[47]/, "American Express"],
  [/^6011/, "Discover"],
];

function each(change: (payment: Payment) => Row): StepJob["plain"] {
  return (rows) => rows.map(change);
}

const JOBS: Record<string, Omit<StepJob, "name" | "large">> = {
  mask: {
    properties: { columns: "card" },
    plain: each(maskPayment),
    sql: `SELECT * REPLACE (${maskInSql("card")}) FROM t`,
  },
  cast: {
    properties: { types: { card: "int64" } },
    plain: each(({ card, fare, tip }) => ({ card: BigInt(card), fare, tip })),
    sql: "SELECT * REPLACE (card::BIGINT AS card) FROM t",
  },
  "add-percent": {
    properties: { column: "fare" },
    // Fares have three decimals, so this is exact.
    plain: each(({ card, fare, tip }) => ({
      card,
      fare: (Math.round((Math.round(fare * 1000) * 1175) / 10_000) / 100).toFixed(2),
      tip,
    })),
    sql: "SELECT * REPLACE (round(fare::DECIMAL(10, 3) * 1.175, 2) AS fare) FROM t",
  },
  "card-type": {
    properties: { column: "card" },
    plain: each(({ card, fare, tip }) => ({
      card,
      fare,
      tip,
      card_type: NETWORKS.find(([start]) => start.test(card))?.[1],
    })),
    sql: `SELECT *, CASE ${NETWORKS.map(([start, name]) => `WHEN regexp_matches(card, '${start.source}') THEN '${name}'`).join(" ")} END AS card_type FROM t`,
  },
  filter: {
    properties: { column: "fare", op: ">", value: 10 },
    plain: (rows) => rows.filter(({ fare }) => fare > 10),
    sql: "FROM t WHERE fare::DECIMAL(10, 3) > 10",
  },
  concat: {
    properties: { columns: ["card", "fare"] },
    plain: each(({ card, fare, tip }) => ({ card, fare, tip, concatenated: `${card} ${fare}` })),
    sql: "SELECT *, concat_ws(' ', card, fare) AS concatenated FROM t",
  },
  split: {
    properties: { column: "card", delimiter: "7", into: ["before", "after"] },
    plain: each(({ card, fare, tip }) => {
      const at = card.indexOf("7");
      return { card, fare, tip, before: at < 0 ? card : card.slice(0, at), after: at < 0 ? null : card.slice(at + 1) };
    }),
    sql: `SELECT *, split_part(card, '7', 1) AS before,
      CASE WHEN contains(card, '7') THEN card[strpos(card, '7') + 1:] END AS after FROM t`,
  },
  reverse: {
    properties: { columns: "card" },
    plain: each(({ card, fare, tip }) => ({ card, fare, tip, "card.reversed": [...card].reverse().join("") })),
    sql: `SELECT *, reverse(card) AS "card.reversed" FROM t`,
  },
  select: {
    properties: { drop: "tip" },
    plain: each(({ card, fare }) => ({ card, fare })),
    sql: "SELECT card, fare FROM t",
  },
};

export const STEP_JOBS: StepJob[] = Object.entries(JOBS).map(([name, job]) => ({ name, large: 1_000_000, ...job }));
