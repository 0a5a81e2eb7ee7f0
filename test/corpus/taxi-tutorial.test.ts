import { readFileSync } from "node:fs";
import { join } from "node:path";
import { testTaxi } from "../examples/taxi.ts";

const content = readFileSync(join(process.env.SLUICEWAY_DATA, "taxi/nyc_taxi_data.csv"), "utf8");

testTaxi(content, { rides: 5191, "card-has-number": 40, "not-convertible": 152 });
