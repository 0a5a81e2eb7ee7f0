import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { PortAt } from "../../src/server/workbench/api.ts";
import { Plain } from "../parts/text.tsx";
import { useStamp } from "../state/queries.ts";
import { Detail } from "./detail.tsx";
import { type Cursor, Grid, type GridProps } from "./grid.tsx";
import { pageQuery, useRows } from "./pages.ts";

/** The grid, and beside it the cell under its cursor. */
export function Sheet({ at, ...grid }: GridProps & { at: PortAt }) {
  const { columns, rows, cursor, onCursor } = grid;
  const column = cursor && columns[cursor.column];
  return (
    <div className="sheet">
      <Grid {...grid} />
      {column && <Detail at={at} column={column} cursor={cursor} rows={rows} onClose={() => onCursor(undefined)} />}
    </div>
  );
}

/** What a step would get, to set it up by while it gives no rows itself. */
export function InputRows({ at }: { at: PortAt }) {
  const { data } = useQuery({ ...pageQuery(at, 0, useStamp()), placeholderData: keepPreviousData });
  const [cursor, setCursor] = useState<Cursor>();
  const rows = useRows(at, data);
  if (!data) return null;
  return (
    <>
      <p className="caption">
        Its input, from <Plain>{`${at.step}.${at.port}`}</Plain>
      </p>
      <Sheet at={at} columns={data.columns} rows={rows} cursor={cursor} onCursor={setCursor} />
    </>
  );
}
