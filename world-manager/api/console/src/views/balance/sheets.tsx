// The game's sheets, each cell of which can be edited.

import { useState } from "preact/hooks";
import { formOf, submit } from "../../api";
import * as format from "../../format";
import { Input } from "../../input";
import { useAll } from "../../live";
import { notify } from "../../notices";
import type { Change, Field, Json, Linked, Sheet } from "../../resources";
import { Table } from "../../table";
import { fieldOf, numberOf } from "../../values";

/** The most rows of a sheet that are shown before a search narrows them. */
const SHOWN = 60;

type Row = Json[];

export function Sheets({ href, matches }: { href?: string; matches: (name: string) => boolean }) {
  const { data, problem } = useAll<Sheet>(href, 5);
  if (!data) return <p class="quiet">{problem ? format.sentence(problem.message) : "Loading…"}</p>;
  if (data.items.length === 0) return <p class="quiet">The game has no sheets in its data folder.</p>;
  const isOwn = (sheet: Sheet) => Number(sheet.file.startsWith("data/"));
  const found = data.items
    .toSorted((a, b) => isOwn(b) - isOwn(a))
    .map((sheet) => ({ sheet, rows: sheet.rows.filter((row) => matches(`${sheet.name}.${row[0]}`)) }))
    .filter(({ rows }) => rows.length > 0);
  return (
    <>
      {found.length === 0 && <p class="quiet">Nothing matches.</p>}
      {found.map(({ sheet, rows }) => (
        <Grid key={sheet.name} sheet={sheet} rows={rows} />
      ))}
    </>
  );
}

/** The type that all of a column's values have, if there is one. */
function typeOf(cells: Json[]): Field["type"] | undefined {
  const types = new Set(cells.filter((cell) => cell !== null).map((cell) => typeof cell));
  return types.size === 1 ? ([...types][0] as Field["type"]) : undefined;
}

/** Reads a cell as a spreadsheet would, in a column that does not say what it holds. */
function guess(text: string): Json {
  const word = text.trim().toLowerCase();
  if (word === "") return null;
  return word === "true" || word === "false" ? word === "true" : (numberOf(text) ?? text);
}

function Grid({ sheet, rows }: { sheet: Sheet & Linked; rows: Row[] }) {
  const [caveats, setCaveats] = useState<string[]>([]);
  const form = formOf(sheet, "set_cell");
  const cell = (column: string, index: number) => {
    const cells = sheet.rows.map((row) => row[index] ?? null);
    const [type, hasBlanks] = [typeOf(cells), cells.includes(null)];
    const field = fieldOf(column, type ?? "string", { required: type === "number" });
    return (row: Row) => {
      if (index === 0 || !form) return String(row[index] ?? "");
      const label = `${sheet.name}.${row[0]}.${column}`;
      const set = async (typed: Json) => {
        const value = typed === "" ? null : typed;
        const change = await submit<Change>(form, { row: String(row[0]), column, value });
        const tunes = change.changes.filter((it) => it.startsWith("the tune of "));
        setCaveats(tunes);
        const done = `${label} is ${change.changed ? "now" : "already"} ${value === null ? "blank" : format.value(value)}.`;
        notify([done, ...tunes.map(format.sentence)].join(" "), tunes.length > 0 ? "warn" : "good");
      };
      const read = type ? undefined : guess;
      return <Input field={field} label={label} value={row[index]} set={set} read={read} mayBeBlank={hasBlanks} />;
    };
  };
  return (
    <div class="sheet">
      <h3>
        {sheet.name}{" "}
        {rows.length > SHOWN && (
          <small>
            the first {SHOWN} of {rows.length} rows
          </small>
        )}
      </h3>
      {!form && (
        <p class="quiet">
          The console cannot edit <code>{sheet.file}</code>. Change it in your spreadsheet and save it.
        </p>
      )}
      {caveats.map((caveat) => (
        <p key={caveat} class="verdict warn" role="status">
          {format.sentence(caveat)}
        </p>
      ))}
      <Table
        grid
        rows={rows.slice(0, SHOWN)}
        id={(row) => String(row[0])}
        empty=""
        columns={sheet.columns.map((name, index) => [name, cell(name, index)])}
      />
    </div>
  );
}
