// Draws only the rows and columns in view, in a table that stays put while its frame scrolls.
import { type KeyboardEvent, useEffect, useEffectEvent, useLayoutEffect } from "react";
import type { PreviewColumn } from "../../src/server/workbench/api.ts";
import { count, Plain } from "../parts/text.tsx";
import { Histogram } from "./histogram.tsx";
import type { Cell, Rows } from "./pages.ts";
import { useViewport } from "./use-viewport.ts";

export interface Cursor {
  row: number;
  column: number;
}

export interface GridProps {
  columns: PreviewColumn[];
  rows: Rows;
  cursor?: Cursor;
  onCursor(cursor: Cursor | undefined): void;
}

export function Grid({ columns, rows, cursor, onCursor }: GridProps) {
  const view = useViewport(rows.extent);
  const gutter = 22 + 7 * count(view.row + view.fitting + 1).length;
  let width = 0;
  const placed = columns.map((column, index) => {
    const from = width;
    width += widthOf(column);
    return { column, index, from, to: width };
  });
  const shown = placed.filter(({ from, to }) => to > view.left && from < view.left + view.width);
  const numbers = Array.from({ length: Math.min(view.fitting + 1, rows.extent - view.row) }, (_, at) => view.row + at);

  useEffect(() => rows.show(view.row, view.row + view.fitting));
  const follow = useEffectEvent(({ row, column }: Cursor) => {
    if (placed[column]) view.reveal(row, placed[column].from, placed[column].to + gutter);
  });
  // The first column that the step made is brought into view.
  const made = columns.findIndex(({ change }) => change);
  const showMade = useEffectEvent((column: number) => follow({ row: view.row, column }));
  useLayoutEffect(() => {
    if (view.width > 0 && cursor) follow(cursor);
  }, [cursor, view.width]);
  const measured = view.width > 0;
  useLayoutEffect(() => {
    if (measured) showMade(made);
  }, [made, measured]);

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === "Escape") onCursor(undefined);
    const page = view.fitting;
    const moves: Record<string, [number, number]> = {
      ArrowUp: [-1, 0],
      ArrowDown: [1, 0],
      ArrowLeft: [0, -1],
      ArrowRight: [0, 1],
      PageUp: [-page, 0],
      PageDown: [page, 0],
      Home: [-rows.extent, 0],
      End: [rows.extent, 0],
    };
    const move = moves[event.key];
    if (!move) return;
    event.preventDefault();
    const { row, column } = cursor ?? { row: view.row - 1, column: shown[0]?.index ?? 0 };
    const within = (value: number, size: number): number => Math.max(0, Math.min(size - 1, value));
    onCursor({ row: within(row + move[0], rows.extent), column: within(column + move[1], columns.length) });
  };

  return (
    <div className="grid" ref={view.element} onScroll={view.onScroll}>
      <div style={{ width: width + gutter, height: view.height }}>
        <table
          aria-label="Rows"
          aria-rowcount={rows.total === undefined ? -1 : rows.total + 1}
          style={{ width: width + gutter }}
          onKeyDown={onKeyDown}
        >
          <thead>
            <tr>
              <th className="gutter" style={{ width: gutter }}>
                <button
                  type="button"
                  aria-label="Row. Arrow keys move through the cells"
                  onClick={() => onCursor({ row: view.row, column: shown[0]?.index ?? 0 })}
                >
                  #
                </button>
              </th>
              <td style={{ width: shown[0]?.from ?? 0 }} className="spacer" />
              {shown.map(({ column, index, from, to }) => (
                <th
                  key={index}
                  scope="col"
                  style={{ width: to - from }}
                  data-change={column.change}
                  data-current={index === cursor?.column || undefined}
                  onPointerDown={() => onCursor({ row: cursor?.row ?? view.row, column: index })}
                >
                  <Heading column={column} />
                </th>
              ))}
              <td className="spacer" />
            </tr>
          </thead>
          <tbody>
            {numbers.map((row) => (
              <tr key={row} aria-rowindex={row + 2}>
                <th scope="row" className="gutter">
                  {count(row + 1)}
                </th>
                <td className="spacer" />
                {shown.map(({ column, index }) => (
                  <Value
                    key={index}
                    cell={rows.cell(row, index)}
                    column={column}
                    current={row === cursor?.row && index === cursor.column}
                    onPoint={() => onCursor({ row, column: index })}
                  />
                ))}
                <td className="spacer" />
              </tr>
            ))}
          </tbody>
        </table>
        {rows.total === 0 && <p className="no-rows">No rows.</p>}
      </div>
    </div>
  );
}

function Heading({ column: { name, type, tags, change, profile } }: { column: PreviewColumn }) {
  return (
    <>
      <div className="name clip">
        <Plain>{name}</Plain>
      </div>
      <div className="facts">
        <span className="clip">
          <Plain>{type}</Plain>
        </span>
        {change && <span className="tag change">{change}</span>}
        {tags.map((tag) => (
          <span key={tag} className="tag">
            <Plain>{tag}</Plain>
          </span>
        ))}
      </div>
      {profile && <Histogram profile={profile} />}
    </>
  );
}

function Value({
  cell,
  column,
  current,
  onPoint,
}: {
  cell?: Cell;
  column: PreviewColumn;
  current: boolean;
  onPoint(): void;
}) {
  const look = !cell ? "pending" : cell.text === null ? "null" : column.nested ? "nested" : undefined;
  return (
    <td
      className={look}
      data-numeric={column.numeric || undefined}
      data-change={column.change}
      data-style={cell?.style ?? undefined}
      data-current={current || undefined}
      onPointerDown={(event) => {
        // The grid's one tab stop takes the keys, since a cell is gone once it scrolls out of view.
        event.preventDefault();
        event.currentTarget.closest("table")?.querySelector("button")?.focus({ preventScroll: true });
        onPoint();
      }}
    >
      {cell && (cell.text ?? "null")}
    </td>
  );
}

/** From the first page, so that columns keep their width while rows scroll. */
function widthOf({ name, type, tags, change, cells }: PreviewColumn): number {
  const longest = cells.reduce((most, text) => Math.max(most, text?.length ?? 0), 0);
  const facts = [type.slice(0, 20), change ?? "", ...tags].join("   ").length * 6;
  return Math.round(Math.max(84, Math.min(290, Math.max(longest * 7.6, name.length * 7.2, facts) + 22)));
}
