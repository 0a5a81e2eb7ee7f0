// A port's rows, fetched a page at a time as they scroll into view. Nothing counts them ahead of that.
import { useQueries } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import type { PortAt, PreviewPage } from "../../src/server/workbench/api.ts";
import { asking, useStamp } from "../state/queries.ts";

const PAGE = 200;
/** A scroll must rest this long before its rows are asked for. */
const SETTLING = 60;
const GROWTH = 10;

export interface Cell {
  text: string | null;
  style?: string | null;
}

export interface Rows {
  /** How many rows can be scrolled through. Until the end is found, it grows tenfold each time it is reached. */
  extent: number;
  total?: number;
  /** How many rows there are at least. */
  known: number;
  loading: boolean;
  error?: Error;
  /** Undefined while its page is on the way. */
  cell(row: number, column: number): Cell | undefined;
  show(first: number, last: number): void;
  reach(row: number): void;
}

export function pageQuery(at: PortAt, page: number, stamp: string) {
  return asking("preview", { ...at, offset: page * PAGE, rows: PAGE }, stamp);
}

export function useRows(at: PortAt, first: PreviewPage | undefined): Rows {
  const stamp = useStamp();
  const [visible, setVisible] = useState({ from: 0, to: 0 });
  const [wanted, setWanted] = useState(visible);
  const [reached, setReached] = useState(PAGE * 5);
  useEffect(() => {
    const timer = setTimeout(() => setWanted(visible), SETTLING);
    return () => clearTimeout(timer);
  }, [visible]);

  const numbers = [...new Set([wanted.from, wanted.to])].filter((page) => page > 0);
  const results = useQueries({ queries: numbers.map((page) => pageQuery(at, page, stamp)) });
  const pages = new Map([[0, first], ...numbers.map((page, index) => [page, results[index].data] as const)]);

  // What the pages have told of the count holds until the first page is replaced.
  const [learnt, learn] = useState<{ first?: PreviewPage; total?: number; known: number }>({ known: 0 });
  const kept = learnt.first === first ? learnt : { known: 0, total: undefined };
  const total = kept.total ?? [...pages.values()].find((page) => page?.total !== undefined)?.total;
  const known = Math.max(
    kept.known,
    ...[...pages].map(([number, page]) => (page?.rows ? number * PAGE + page.rows : 0)),
  );
  if (learnt.first !== first || learnt.total !== total || learnt.known !== known) learn({ first, total, known });
  if (total === undefined && known >= reached) setReached(reached * GROWTH);

  return {
    extent: total ?? reached,
    total,
    known,
    loading: results.some(({ isFetching }) => isFetching),
    error: results.find(({ error }) => error)?.error ?? undefined,
    cell(row, column) {
      const { cells, styles } = pages.get(Math.floor(row / PAGE))?.columns[column] ?? {};
      const text = cells?.[row % PAGE];
      return text === undefined ? undefined : { text, style: styles?.[row % PAGE] };
    },
    show(firstRow, lastRow) {
      const [from, to] = [Math.floor(firstRow / PAGE), Math.floor(lastRow / PAGE)];
      if (from !== visible.from || to !== visible.to) setVisible({ from, to });
    },
    reach: (row) => setReached(Math.max(reached, row + PAGE)),
  };
}
