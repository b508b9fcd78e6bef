// An input that edits a live value in place.

import { useRef, useState } from "preact/hooks";
import * as format from "./format";
import { notify } from "./notices";
import { Button } from "./parts";
import type { Field, Json } from "./resources";
import { parse, textOf, withPresentAxes } from "./values";

export const HINTS: Partial<Record<Field["type"], string>> = {
  vector: "x, y, z",
  table: "JSON",
  entity: "an entity's id",
};

export function Choice(props: { field: Field; label: string; value?: Json; choose: (value: Json) => void }) {
  const { field, label, value, choose } = props;
  const index = field.one_of.indexOf(value ?? null);
  return (
    <select
      aria-label={label}
      value={String(index)}
      onChange={(event) => choose(field.one_of[Number(event.currentTarget.value)] ?? null)}
    >
      {index < 0 && <option value="-1">Choose…</option>}
      {field.one_of.map((choice, place) => (
        <option key={place} value={place}>
          {format.value(choice)}
        </option>
      ))}
    </select>
  );
}

interface InputProps {
  field: Field;
  value?: Json;
  /** It fails with the reason if the value is refused. */
  set: (value: Json) => Promise<unknown>;
  label?: string;
  /** Whether to offer to leave it blank, when it has been emptied. */
  mayBeBlank?: boolean;
  /** Reads what is typed, where the field's type does not say how. */
  read?: (text: string) => Json;
}

/**
 * It sends a value on Enter or on losing the focus, and Escape puts the live one back. What has been typed stays until
 * the server has taken it, and a refusal is shown beside it.
 */
export function Input({ field, value, set, label = field.name, mayBeBlank, read }: InputProps) {
  const [draft, setDraft] = useState<{ text: string; began?: Json }>();
  const [problem, setProblem] = useState<string>();
  const host = useRef<HTMLSpanElement>(null);
  const sent = useRef<typeof draft>(undefined);
  const send = async (make: () => Json) => {
    sent.current = draft;
    try {
      await set(make());
      setProblem(undefined);
      setDraft((latest) => (latest === draft ? undefined : latest));
    } catch (error) {
      setProblem((error as Error).message);
      // Once it has been left, it may be out of sight or gone.
      if (!host.current?.contains(document.activeElement)) notify((error as Error).message, "bad");
    }
  };
  const typed = (text: string) => {
    if (read) return read(text);
    if (field.type === "string" && !field.required) return text;
    const parsed = parse(field, text, label);
    return field.type === "vector" ? withPresentAxes(parsed, draft?.began, value) : parsed;
  };
  const enter = (again: boolean) => draft && (again || sent.current !== draft) && send(() => typed(draft.text));
  const press = ({ key }: KeyboardEvent) => {
    if (key === "Enter") enter(problem !== undefined);
    if (key !== "Escape") return;
    setDraft(undefined);
    setProblem(undefined);
  };
  return (
    <span class="input" ref={host}>
      {field.type === "boolean" ? (
        <input
          type="checkbox"
          aria-label={label}
          checked={value === true}
          onChange={({ currentTarget: { checked } }) => send(() => checked)}
        />
      ) : field.one_of.length > 0 ? (
        <Choice field={field} label={label} value={value} choose={(choice) => send(() => choice)} />
      ) : (
        <input
          aria-label={label}
          aria-invalid={problem !== undefined}
          placeholder={HINTS[field.type]}
          value={draft?.text ?? textOf(field, value)}
          onInput={(event) => setDraft({ text: event.currentTarget.value, began: draft ? draft.began : value })}
          onBlur={() => enter(false)}
          onKeyDown={press}
        />
      )}
      {problem && (
        <small class="problem" role="alert">
          {problem}{" "}
          {mayBeBlank && draft?.text.trim() === "" && (
            <Button kind="link" onClick={() => send(() => null)}>
              Leave it blank
            </Button>
          )}
        </small>
      )}
    </span>
  );
}
