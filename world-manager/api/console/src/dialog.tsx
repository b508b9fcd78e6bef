// Dialogues. They belong to the page and not to the row that opened one, so no refresh can take one away.

import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Choice, HINTS } from "./input";
import { notify } from "./notices";
import { Button, isRepeatClick } from "./parts";
import type { Field, Json, Values } from "./resources";
import { Store, useStore } from "./store";
import { parse, textOf } from "./values";

export interface Question {
  title: string;
  /** What will happen, if the title does not say. */
  note?: string;
  /** Each starts at its default. */
  fields: Field[];
  /** It is given what was filled in, and throws the reason if that is refused. */
  confirm: (values: Values) => unknown;
}

const asked = new Store<{ question: Question; number: number } | undefined>(undefined);
let count = 0;

export function ask(question: Question): void {
  asked.value = { question, number: ++count };
}

export function Dialogs() {
  const open = useStore(asked);
  useEffect(
    () => () => {
      asked.value = undefined;
    },
    [],
  );
  const close = () => {
    if (asked.value === open) asked.value = undefined;
  };
  return open ? <FormDialog key={open.number} {...open.question} close={close} /> : null;
}

export function Modal(props: { title: string; wide?: boolean; close: () => void; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} class={props.wide ? "wide" : undefined} aria-label={props.title} onClose={props.close}>
      <h2>{props.title}</h2>
      {props.children}
    </dialog>
  );
}

const isTyped = (field: Field) => field.type !== "boolean" && field.one_of.length === 0;

function startOf(field: Field): Json {
  if (isTyped(field)) return textOf(field, field.default);
  return field.default ?? (field.type === "boolean" ? false : null);
}

function filledValue(field: Field, filled: Json): Json {
  if (isTyped(field)) return parse(field, String(filled));
  if (filled === null && field.required) throw new Error(`Choose the ${field.name}.`);
  return filled;
}

function FormDialog({ title, note, fields, confirm, close }: Question & { close: () => void }) {
  const [filled, setFilled] = useState<Values>(Object.fromEntries(fields.map((it) => [it.name, startOf(it)])));
  const [state, setState] = useState<{ busy?: boolean; problem?: string }>({});
  const isOpen = useRef(true);
  useEffect(
    () => () => {
      isOpen.current = false;
    },
    [],
  );
  const finish = async (event: Event) => {
    event.preventDefault();
    if (state.busy) return;
    setState({ busy: true });
    try {
      const values = fields.map((it) => [it.name, filledValue(it, filled[it.name] ?? null)] as const);
      await confirm(Object.fromEntries(values.filter(([, value]) => value !== null)));
      close();
    } catch (problem) {
      if (isOpen.current) setState({ problem: (problem as Error).message });
      else notify(`${title}: ${(problem as Error).message}`, "bad");
    }
  };
  const control = (field: Field) => {
    const { name, type, one_of } = field;
    const set = (value: Json) => setFilled((before) => ({ ...before, [name]: value }));
    if (one_of.length > 0) return <Choice field={field} label={name} value={filled[name]} choose={set} />;
    return type === "boolean" ? (
      <input
        type="checkbox"
        aria-label={name}
        checked={filled[name] === true}
        onChange={(event) => set(event.currentTarget.checked)}
      />
    ) : (
      <input
        aria-label={name}
        placeholder={HINTS[type]}
        autocapitalize="off"
        value={String(filled[name])}
        onInput={(event) => set(event.currentTarget.value)}
      />
    );
  };
  return (
    <Modal title={title} close={close}>
      <form onSubmit={finish}>
        {note && <p class="quiet">{note}</p>}
        {fields.map((field) => (
          <div class="field" key={field.name}>
            <span>
              {field.name} {!field.required && <small>optional</small>}
            </span>
            {control(field)}
          </div>
        ))}
        {state.problem && (
          <p class="problem" role="alert">
            {state.problem}
          </p>
        )}
        <div class="tools">
          <Button onClick={close}>{state.busy ? "Close" : "Cancel"}</Button>
          <button
            type="submit"
            class="primary"
            disabled={state.busy}
            onClick={(event) => isRepeatClick(event) && event.preventDefault()}
          >
            {state.busy ? "Working…" : "Confirm"}
          </button>
        </div>
      </form>
    </Modal>
  );
}
