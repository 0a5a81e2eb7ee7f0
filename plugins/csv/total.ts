// Finds a closing total among the records of a chunk.
import { CsvIndex, CsvRows, HeadRow } from "sluiceway/sdk/formats";
import { couldSum, isLabelledTotal, NEIGHBOURS } from "sluiceway/sdk/formats/header/annotations";
import { RecordRow } from "./sample";

/** More blank lines than this after a row are not looked through. */
const MOST_BLANK_RECORDS = 1000;

/** The last record that is not blank if it reads like a total, or else -1. If one is `expected`, its label is enough. */
export function closingTotal(index: CsvIndex, expected: bool): i32 {
  const values = new CsvRows(index);
  for (let record = index.records - 1; record >= max(index.records - MOST_BLANK_RECORDS, 0); record--) {
    const row = new RecordRow(index, values, record);
    if (row.filled === 0) continue;
    if (!isLabelledTotal(row)) break;
    const above: HeadRow[] = [];
    for (let at = max(record - NEIGHBOURS, 0); at < record; at++) above.push(new RecordRow(index, values, at));
    return expected || couldSum(row, above) ? record : -1;
  }
  return -1;
}
