// Tables of live rows. On a phone each row becomes a block of labelled lines.

import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Button, Moving } from "./parts";

/** How long a row's buttons wait after it has taken another's place, so that a press meant for that one misses. */
const SETTLE_MS = 800;

export type Column<T> = [
  heading: string,
  cell: (row: T) => ComponentChildren,
  kind?: "number" | "words" | "wide" | "bar" | "actions",
];

interface TableProps<T> {
  rows?: T[];
  columns: Column<T>[];
  empty: string;
  /** Names a row. A table with buttons or inputs needs it, so that they stay with their row when the list changes. */
  id?: (row: T) => string | number;
  /** Whether it keeps its columns on a phone. */
  grid?: boolean;
}

/** The rows that have just taken the place of another. */
function useMoved(ids: (string | number)[]): Set<string | number> {
  const last = useRef({ ids, moved: new Set<string | number>() });
  const [, redraw] = useState({});
  const before = last.current;
  const arrived = ids.filter((id, index) => (before.ids[index] ?? id) !== id);
  last.current = { ids, moved: arrived.length > 0 ? new Set([...before.moved, ...arrived]) : before.moved };
  const { moved } = last.current;
  useEffect(() => {
    if (moved.size === 0) return;
    const timer = setTimeout(() => {
      last.current.moved = new Set();
      redraw({});
    }, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [moved]);
  return moved;
}

export function Table<T>({ rows, columns, empty, id, grid }: TableProps<T>) {
  const moved = useMoved(id && rows ? rows.map(id) : []);
  if (!rows?.length) return <p class="quiet">{rows ? empty : "Loading…"}</p>;
  return (
    <div class="scroll">
      <table class={grid ? "grid" : "rows"}>
        <thead>
          <tr>
            {columns.map(([heading, , kind], place) => (
              <th key={place} class={kind}>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={id?.(row) ?? index}>
              {columns.map(([heading, cell, kind], place) => (
                <td key={place} class={kind} data-label={heading}>
                  {kind === "actions" && id ? (
                    <Moving.Provider value={moved.has(id(row))}>{cell(row)}</Moving.Provider>
                  ) : (
                    cell(row)
                  )}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function Pager({ back, onward }: { back?: () => void; onward?: () => void }) {
  if (!back && !onward) return null;
  return (
    <div class="tools pager">
      <Button onClick={back}>Previous</Button>
      <Button onClick={onward}>Next</Button>
    </div>
  );
}
