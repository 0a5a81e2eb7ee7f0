// Runs a query with `luhn_valid` registered in plain JavaScript, with no sandbox, and prints its one value.
import { BOOLEAN, DuckDBInstance, DuckDBScalarFunction, VARCHAR } from "@duckdb/node-api";

function passesLuhn(card) {
  let [sum, digits] = [0, 0];
  for (let at = card.length - 1; at >= 0; at--) {
    const code = card.charCodeAt(at);
    if (code === 0x20 || code === 0x2d) continue;
    const digit = code - 0x30;
    if (digit < 0 || digit > 9) return false;
    sum += digits++ & 1 ? digit * 2 - (digit > 4 ? 9 : 0) : digit;
  }
  return digits > 1 && sum % 10 === 0;
}

const connection = await (await DuckDBInstance.create()).connect();
connection.registerScalarFunction(
  DuckDBScalarFunction.create({
    name: "luhn_valid",
    parameterTypes: [VARCHAR],
    returnType: BOOLEAN,
    mainFunction(_, input, output) {
      const cards = input.getColumnVector(0);
      for (let row = 0, rows = input.rowCount; row < rows; row++) {
        const card = cards.getItem(row);
        output.setItem(row, card === null ? null : passesLuhn(card));
      }
      output.flush();
    },
  }),
);
console.log(String((await connection.runAndReadAll(process.argv[2])).getRows()[0][0]));
