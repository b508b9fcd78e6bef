// The defaults of the classes that have entities, each with a control that tunes it.

import { useState } from "preact/hooks";
import { formOf, submit } from "../../api";
import * as format from "../../format";
import { Input } from "../../input";
import { attempt, notify } from "../../notices";
import { Badge, Identifier } from "../../parts";
import type { Class, Field, Json, Linked } from "../../resources";
import { isNumber } from "../../values";

/** The most classes that are shown before a search narrows them. */
const SHOWN = 60;

export function Defaults(props: {
  classes?: (Class & Linked)[];
  matches: (name: string) => boolean;
  watch: (name: string) => void;
}) {
  const { classes, matches, watch } = props;
  if (!classes) return <p class="quiet">Loading…</p>;
  const isTunable = (field: Field) =>
    !field.inherited && field.default !== null && !["table", "entity"].includes(field.type);
  const groups = classes
    .filter((of) => of.population > 0)
    .map((of) => ({ of, fields: of.fields.filter((field) => isTunable(field) && matches(`${of.name}.${field.name}`)) }))
    .filter(({ fields }) => fields.length > 0);
  const tune = async (of: Class & Linked, field: Field, value: Json) => {
    const form = formOf(of, field.name);
    if (!form) return;
    await submit(form, { value });
    if (isNumber(field)) watch(`${of.name}.${field.name}`);
    notify(`${of.name}.${field.name} is now ${format.value(value)}`, "good");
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
      {groups.length > SHOWN && <p class="quiet">Search to see the other {groups.length - SHOWN} classes.</p>}
    </>
  );
}

function Dial({ label, field, set }: { label: string; field: Field; set: (value: Json) => Promise<unknown> }) {
  const [held, hold] = useState<number>();
  const value = Number(field.default);
  // A field without bounds gets a range round its value, which does not move while the slider does.
  const [reach] = useState(Math.max(Math.abs(value) * 3, 10));
  const [min, max] = [field.min ?? (value < 0 ? Math.min(-reach, value) : 0), field.max ?? Math.max(reach, value)];
  const step = field.type === "integer" ? 1 : 10 ** Math.floor(Math.log10((max - min) / 100 || 1));
  return (
    <div class="dial">
      <span>
        <Identifier name={field.name} /> {field.tuned && <Badge kind="warn">tuned</Badge>}
      </span>
      {isNumber(field) && field.one_of.length === 0 && (
        <input
          type="range"
          aria-label={`${label} slider`}
          {...{ min, max, step }}
          value={held ?? value}
          onInput={(event) => hold(event.currentTarget.valueAsNumber)}
          onChange={(event) => attempt(set(event.currentTarget.valueAsNumber)).then(() => hold(undefined))}
        />
      )}
      <Input
        field={{ ...field, required: field.type !== "string" }}
        label={label}
        value={held ?? field.default}
        set={set}
      />
    </div>
  );
}
