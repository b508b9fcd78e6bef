// The API's forms as buttons and dialogues, and an input for any type of field.

import { useEffect, useRef, useState } from "preact/hooks";
import { submit } from "./api";
import * as format from "./format";
import { attempt, Button } from "./parts";
import type { Field, Form, Json, Values } from "./resources";

/** Forms that cannot be undone, and so ask first. */
const GRAVE = ["destroy", "drain", "kick", "ban", "revoke", "roll_back", "forget_password"];
const HINTS: Partial<Record<Field["type"], string>> = { vector: "x, y, z", table: "JSON", entity: "an entity's id" };

export function fieldOf(name: string, type: Field["type"], more: Partial<Field> = {}): Field {
  const nothing = { default: null, min: null, max: null, one_of: [], required: false, tuned: false, inherited: false };
  return { name, type, ...nothing, ...more };
}

function textOf(field: Field, value: Json | undefined): string {
  if (value === null || value === undefined) return "";
  if (field.type === "entity") return String((value as Values).id ?? value);
  if (field.type === "table") return JSON.stringify(value);
  return typeof value === "number"
    ? String(Number(Math.abs(value) < 1 ? value.toPrecision(4) : value.toFixed(3)))
    : format.value(value);
}

/** What cannot be read as its type is sent as text, for the server to refuse by name. */
function parse(field: Field, text: string): Json {
  if (field.type === "string") return text;
  if (text.trim() === "") return null;
  try {
    return JSON.parse(field.type === "vector" ? `[${text}]` : text.replace(/^#/, ""));
  } catch {
    return text;
  }
}

/** It reports a value once that is entered, and is not overwritten while it is being typed in. */
export function Input({
  field,
  value,
  set,
  label,
}: {
  field: Field;
  value?: Json;
  set: (value: Json) => void;
  label?: string;
}) {
  const [draft, setDraft] = useState<string>();
  const name = label ?? field.name;
  if (field.type === "boolean") {
    return (
      <input
        type="checkbox"
        aria-label={name}
        checked={value === true}
        onChange={(event) => set(event.currentTarget.checked)}
      />
    );
  }
  if (field.one_of.length > 0) {
    const choose = (index: string) => set(field.one_of[Number(index)] ?? null);
    return (
      <select
        aria-label={name}
        value={String(field.one_of.indexOf(value ?? null))}
        onChange={(event) => choose(event.currentTarget.value)}
      >
        {field.one_of.map((choice, index) => (
          <option key={index} value={index}>
            {format.value(choice)}
          </option>
        ))}
      </select>
    );
  }
  const enter = () => {
    if (draft !== undefined) set(parse(field, draft));
    setDraft(undefined);
  };
  return (
    <input
      aria-label={name}
      placeholder={HINTS[field.type]}
      value={draft ?? textOf(field, value)}
      onInput={(event) => setDraft(event.currentTarget.value)}
      onBlur={enter}
      onKeyDown={(event) => event.key === "Enter" && enter()}
    />
  );
}

interface ActionProps {
  form?: Form;
  /** What it acts on, for the dialogue's heading. */
  subject?: string;
  /** Makes the request's body from what was filled in. */
  shape?: (values: Values) => Values;
  then?: (reply: never) => void;
}

/** A button for a form. Without one, as for a role that is too low, there is no button. */
export function Action({ form, subject, shape = (values) => values, then }: ActionProps) {
  // The form is kept as it was when opened, since the row that has this button may come to show another.
  const [open, setOpen] = useState<{ form: Form; title: string }>();
  const send = (sent: Form, values: Values) => submit<never>(sent, shape(values)).then(then);
  const isGrave = GRAVE.includes(form?.name ?? "");
  const press = (pressed: Form) =>
    pressed.fields.length > 0 || isGrave
      ? setOpen({ form: pressed, title: [pressed.title, subject].filter(Boolean).join(": ") })
      : attempt(send(pressed, {}), `${pressed.title}: done`);
  return (
    <>
      {form && (
        <Button kind={isGrave ? "grave" : undefined} onClick={() => press(form)}>
          {form.title}
        </Button>
      )}
      {open && <Dialogue {...open} send={(values) => send(open.form, values)} close={() => setOpen(undefined)} />}
    </>
  );
}

function Dialogue(props: { form: Form; title: string; send: (values: Values) => Promise<unknown>; close: () => void }) {
  const { form, title, send, close } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  const values = useRef<Values>(
    Object.fromEntries(form.fields.map((it) => [it.name, it.default ?? it.one_of[0] ?? null])),
  );
  const [state, setState] = useState<{ busy?: boolean; problem?: string }>({});
  useEffect(() => dialog.current?.showModal(), []);
  const finish = async (event: Event) => {
    event.preventDefault();
    setState({ busy: true });
    try {
      await send(Object.fromEntries(Object.entries(values.current).filter(([, value]) => value !== null)));
      attempt(Promise.resolve(close()), `${form.title}: done`);
    } catch (problem) {
      setState({ problem: (problem as Error).message });
    }
  };
  const set = (name: string, value: Json) => {
    values.current[name] = value;
    setState({});
  };
  return (
    <dialog ref={dialog} onClose={close}>
      <form onSubmit={finish}>
        <h2>{title}</h2>
        {form.fields.map((field) => (
          <div class="field" key={field.name}>
            <span>
              {field.name} {!field.required && <small>optional</small>}
            </span>
            <Input field={field} value={values.current[field.name]} set={(value) => set(field.name, value)} />
          </div>
        ))}
        {state.problem && <p class="problem">{state.problem}</p>}
        <div class="tools">
          <Button onClick={close}>Cancel</Button>
          <button type="submit" class="primary" disabled={state.busy}>
            {state.busy ? "Working…" : "Confirm"}
          </button>
        </div>
      </form>
    </dialog>
  );
}
