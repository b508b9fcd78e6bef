// The API's forms as buttons.

import { submit } from "./api";
import { ask } from "./dialog";
import { attempt, notify } from "./notices";
import { Button } from "./parts";
import type { Form, Values } from "./resources";

/** Forms that ask first even with nothing to fill in, and what each does. */
const GRAVE: Record<string, string | undefined> = {
  destroy: "This cannot be undone.",
  drain: "Its zones move to the other nodes, and it is given no more.",
  kick: "The player can join again at once.",
  ban: "Without seconds, the ban lasts until it is lifted.",
  roll_back: "Its files and tunes become live again, as a new version.",
  forget_password: "The account loses its password, providers and role, and is closed until a token signs up for it.",
  erase: "The avatar and all it holds, the name, the chat and the reports go for good. Type the name to confirm.",
};

interface ActionProps {
  form?: Form;
  /** What it acts on, for the dialogue's heading and the notice. */
  subject?: string;
  note?: string;
  /** What its fields start at. */
  present?: Values;
  /** Makes the request's body from what was filled in. */
  shape?: (values: Values) => Values;
  then?: (reply: never) => void;
}

/** A button for a form. Without one, as for a role that is too low, there is no button. */
export function Action({ form, subject, note, present = {}, shape = (values) => values, then }: ActionProps) {
  if (!form) return null;
  const warning = Object.hasOwn(GRAVE, form.name) ? GRAVE[form.name] : undefined;
  const title = [form.title, subject].filter(Boolean).join(": ");
  const confirm = async (values: Values) => {
    const reply = await submit<never>(form, shape(values));
    notify(`${title}: done`, "good");
    then?.(reply);
  };
  const fields = form.fields.map((field) => ({ ...field, default: present[field.name] ?? field.default }));
  const press = () =>
    fields.length > 0 || warning ? ask({ title, note: note ?? warning, fields, confirm }) : attempt(confirm({}));
  return (
    <Button once kind={warning && "grave"} onClick={press}>
      {form.title}
    </Button>
  );
}
