import { readFileSync } from "node:fs";
import { packagePath } from "../../host/src/support/paths.ts";
import { testTaxi } from "./taxi.ts";

const content = readFileSync(packagePath("examples/rides/rides.csv"), "utf8").trimEnd();
const [, first] = content.split(/\r?\n/);
const paid = (type: string, card: string) => first.replace(",CSH,", `,${type},`) + card;

// What the made-up rides lack: the rarer networks, card payments with no number, and a number on another payment.
const more = [
  ...["305", "306", "36", "38", "34", "65", "2131", "1800", "35", "56"].map((prefix) =>
    paid("CRD", prefix.padEnd(15, "7")),
  ),
  paid("CRD", ""),
  paid("CRD", "  "),
  paid("DIS", "4111111111111111"),
  paid("", ""),
];

testTaxi([content, ...more, ""].join("\n"), { rides: 207, "card-has-number": 2, "not-convertible": 4 });
