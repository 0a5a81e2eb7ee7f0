// Makes the example's input: seeded rides, a few with the kind of damage that real files have.
import { RIDE_COLUMNS, writeRides } from "../bench/harness/rides.ts";

const PICKUP = RIDE_COLUMNS.indexOf("pickup_datetime");

writeRides("examples/rides/rides.csv", 200, (fields, row) => {
  if (row % 50 === 16) fields[PICKUP] = `${fields[PICKUP].slice(0, 13)}:??`;
  if (row === 120) fields.fill("");
});
