// The Balance view: defaults and sheets to tune, beside charts of what that does.

import { useState } from "preact/hooks";
import { formOf, get, getAll, save, submit, useAll, useLive } from "../api";
import { Chart, record } from "../chart";
import * as format from "../format";
import { fieldOf, Input } from "../forms";
import type { ViewProps } from "../main";
import { attempt, Badge, Button, Card, Search, Select, Table, Tabs } from "../parts";
import type { Class, Field, File, Json, Linked, List, Sheet, Type, Version } from "../resources";

const POPULATIONS_DRAWN = 6;
/** The most classes, or rows of a sheet, that are shown before a search narrows them. */
const SHOWN = 60;

const isNumber = (field: Field) => field.type === "number" || field.type === "integer";

export function Balance({ root }: ViewProps) {
  const [tab, setTab] = useState<"Defaults" | "Sheets" | "Export">("Defaults");
  const [text, setText] = useState("");
  const [watched, watch] = useState<string>();
  const classes = useAll<Class>(root.links.classes, 5);
  const items = classes.data?.items ?? [];
  const matches = (name: string) => name.toLowerCase().includes(text.toLowerCase());
  return (
    <div class="two">
      <Card
        title="Tune"
        live={classes}
        tools={<Tabs names={["Defaults", "Sheets", "Export"]} chosen={tab} choose={setTab} />}
      >
        {tab !== "Export" && (
          <Search label={tab === "Sheets" ? "Sheet or row" : "Class or field"} text={text} set={setText} />
        )}
        {tab === "Defaults" && <Defaults classes={items} matches={matches} watch={watch} />}
        {tab === "Sheets" && <Sheets href={root.links.sheets} matches={matches} />}
        {tab === "Export" && <Export href={root.links.export} />}
      </Card>
      <Charts root={root} classes={items} watched={watched} watch={watch} />
    </div>
  );
}

function Defaults(props: {
  classes: (Class & Linked)[];
  matches: (name: string) => boolean;
  watch: (name: string) => void;
}) {
  const { classes, matches, watch } = props;
  const isTunable = (field: Field) =>
    !field.inherited && field.default !== null && !["table", "entity"].includes(field.type);
  const groups = classes
    .filter((of) => of.population > 0)
    .map((of) => ({ of, fields: of.fields.filter((field) => isTunable(field) && matches(`${of.name}.${field.name}`)) }))
    .filter(({ fields }) => fields.length > 0);
  const tune = (of: Class & Linked, field: Field, value: Json) => {
    const form = formOf(of, field.name);
    if (isNumber(field)) watch(`${of.name}.${field.name}`);
    return form
      ? attempt(submit(form, { value }), `${of.name}.${field.name} is now ${format.value(value)}`)
      : undefined;
  };
  if (groups.length === 0) return <p class="quiet">No class with entities has such a default.</p>;
  return (
    <>
      {groups.slice(0, SHOWN).map(({ of, fields }) => (
        <div key={of.name}>
          <h3>
            {of.name} <small>× {format.number(of.population)}</small>
          </h3>
          {fields.map((field) => (
            <Dial
              key={field.name}
              label={`${of.name}.${field.name}`}
              field={field}
              set={(value) => tune(of, field, value)}
            />
          ))}
        </div>
      ))}
    </>
  );
}

function Dial({
  label,
  field,
  set,
}: {
  label: string;
  field: Field;
  set: (value: Json) => Promise<unknown> | undefined;
}) {
  const [held, hold] = useState<number>();
  const value = Number(field.default);
  // A field without bounds gets a range round its value, which does not move while the slider does.
  const [reach] = useState(Math.max(Math.abs(value) * 3, 10));
  const [min, max] = [field.min ?? (value < 0 ? Math.min(-reach, value) : 0), field.max ?? Math.max(reach, value)];
  const step = field.type === "integer" ? 1 : 10 ** Math.floor(Math.log10((max - min) / 100 || 1));
  return (
    <div class="dial">
      <span>
        {field.name} {field.tuned && <Badge kind="warn">tuned</Badge>}
      </span>
      {isNumber(field) && field.one_of.length === 0 && (
        <input
          type="range"
          aria-label={`${label} slider`}
          {...{ min, max, step }}
          value={held ?? value}
          onInput={(event) => hold(event.currentTarget.valueAsNumber)}
          onChange={(event) => set(event.currentTarget.valueAsNumber)?.then(() => hold(undefined))}
        />
      )}
      <Input field={field} label={label} value={held ?? field.default} set={set} />
    </div>
  );
}

function Sheets({ href, matches }: { href?: string; matches: (name: string) => boolean }) {
  const sheets = useAll<Sheet>(href, 10).data?.items;
  if (sheets?.length === 0) return <p class="quiet">The game has no sheets in its data folder.</p>;
  const cell = (sheet: Sheet & Linked, row: Json[], index: number) => {
    const [form, key, column, value] = [
      formOf(sheet, "set_cell"),
      String(row[0]),
      sheet.columns[index] ?? "",
      row[index],
    ];
    const field = fieldOf(
      column,
      typeof value === "boolean" ? "boolean" : typeof value === "string" ? "string" : "number",
    );
    const set = (value: Json) =>
      form && attempt(submit(form, { row: key, column, value }), `${key}.${column} is now ${format.value(value)}`);
    return index === 0 ? key : <Input field={field} label={`${sheet.name}.${key}.${column}`} value={value} set={set} />;
  };
  return (
    <>
      {sheets?.map((sheet) => {
        const rows = sheet.rows.filter((row) => matches(`${sheet.name}.${row[0]}`));
        return (
          rows.length > 0 && (
            <div key={sheet.name} class="sheet">
              <h3>
                {sheet.name}{" "}
                {rows.length > SHOWN && (
                  <small>
                    the first {SHOWN} of {rows.length} rows
                  </small>
                )}
              </h3>
              <Table
                rows={rows.slice(0, SHOWN)}
                empty=""
                columns={sheet.columns.map((name, index) => [name, (row: Json[]) => cell(sheet, row, index)])}
              />
            </div>
          )
        );
      })}
    </>
  );
}

function Export({ href }: { href?: string }) {
  return (
    <>
      <p class="quiet">
        These files differ from the game's folder. Put each at its path there, to keep what you have tuned.
      </p>
      <Table
        rows={useAll<File>(href, 5).data?.items}
        empty="Nothing differs."
        columns={[
          ["File", (it) => <code>{it.path}</code>, "wide"],
          [
            "",
            (it) => (
              <Button onClick={() => save(it.path.split("/").at(-1) ?? it.path, new Blob([it.text]))}>Download</Button>
            ),
            "actions",
          ],
        ]}
      />
    </>
  );
}

function Charts(props: {
  root: ViewProps["root"];
  classes: (Class & Linked)[];
  watched?: string;
  watch: (name: string) => void;
}) {
  const { root, classes, watch } = props;
  const versions = useLive<List<Version>>(`${root.links.versions}?limit=30`, 5).data?.items;
  const [extra, setExtra] = useState<string>();
  const types = useLive(root.links.types, 2, async (href) => {
    const { items } = await getAll<Type>(href);
    for (const type of items) record(`population ${type.name}`, type.population);
    return items;
  }).data;
  const interest = (type: Type) =>
    type.name === extra ? 3 : type.kind === "character" ? 2 : type.kind === "mobile" ? 1 : 0;
  const ranked = types
    ?.filter((it) => it.population > 0 || it.name === extra)
    .sort((a, b) => interest(b) - interest(a) || b.population - a.population);
  const drawn = ranked?.slice(0, POPULATIONS_DRAWN).map((type) => type.name) ?? [];

  const fields = classes
    .filter((of) => of.population > 0)
    .flatMap((of) => of.fields.filter(isNumber).map((field) => `${of.name}.${field.name}`));
  const watched = props.watched ?? fields[0];
  const href = watched && `${root.links.classes}/${watched.split(".").map(encodeURIComponent).join("/fields/")}`;
  const spread = useLive(href, 1, async (href) => {
    const reading = await get<Record<string, number | null>>(href);
    for (const part of ["mean", "min", "max"]) record(`${href} ${part}`, reading[part] ?? null);
  });
  return (
    <div class="stack sticky">
      <Card
        title="A field over time"
        live={spread}
        tools={<Select label="Field to chart" names={fields} chosen={watched} choose={watch} />}
      >
        <Chart
          label={`${watched} over time`}
          lines={["mean", "min", "max"].map((part) => [part, `${href} ${part}`])}
          versions={versions}
        />
      </Card>
      <Card
        title="Populations"
        tools={
          <Select
            label="Type to chart"
            names={types?.map((it) => it.name).sort() ?? []}
            chosen={extra ?? drawn[0]}
            choose={setExtra}
          />
        }
      >
        <Chart
          label="Populations over time"
          lines={drawn.sort().map((name) => [name, `population ${name}`])}
          versions={versions}
        />
      </Card>
    </div>
  );
}
