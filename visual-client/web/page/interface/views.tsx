// Each view as the element that has its meaning. Words only ever become text nodes and attribute values.

import { Component, type ComponentChildren, type CSSProperties } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Field, View, ViewUpdate } from "../generated/player.js";
import { classOf, cssOf } from "./css.js";

/** A log that is scrolled to within this of its end follows new messages. */
const AT_END_PX = 8;

interface Common {
  "data-view": number;
  class: string;
  style: CSSProperties;
}

interface PaintedProps {
  update: ViewUpdate;
  isItem: boolean;
}

/** An update that is only an id leaves that view's elements as they are. */
class Painted extends Component<PaintedProps> {
  override shouldComponentUpdate({ update }: PaintedProps): boolean {
    return typeof update !== "number";
  }

  override render({ update, isItem }: PaintedProps): ComponentChildren {
    return typeof update === "number" ? null : contentOf(update.view, update.children, isItem);
  }
}

export function elementOf(update: ViewUpdate, isItem = false): ComponentChildren {
  return <Painted key={typeof update === "number" ? update : update.view.id} update={update} isItem={isItem} />;
}

function contentOf(view: View, children: ViewUpdate[], isItem: boolean): ComponentChildren {
  if (view.style.hidden) return null;
  const { id, role } = view;
  const common: Common = { "data-view": id, class: classOf(view), style: cssOf(view) };
  if (role?.kind === "field") return <TextField common={common} field={role} />;

  const inside = view.text?.words ?? children.map((child) => elementOf(child, role?.kind === "list"));
  if (role?.kind === "log") {
    return <Log common={common}>{inside}</Log>;
  }
  const Tag = role?.kind === "button" ? "button" : role?.kind === "heading" ? "h2" : "div";
  const element = (
    <Tag {...common} {...meaningOf(view)}>
      {inside}
    </Tag>
  );
  if (!isItem) return element;
  return <li class="item">{element}</li>;
}

function meaningOf({ role }: View): object {
  switch (role?.kind) {
    case "button":
      return {
        type: "button",
        "aria-label": role.name,
        "aria-pressed": role.chosen,
        "aria-disabled": role.unavailable,
      };
    case "dialog":
      return { role: "dialog", "aria-label": role.name, tabIndex: -1 };
    case "group":
      return { role: "group", "aria-label": role.name };
    case "meter":
      return { role: "meter", "aria-label": role.name, "aria-valuenow": Math.round(100 * role.share) };
    case "list":
      return { role: "list", tabIndex: -1 };
    case "alert":
      return { role: "alert" };
    case "decoration":
      return { "aria-hidden": true };
    default:
      return {};
  }
}

function TextField({ common, field }: { common: Common; field: Field }) {
  const input = useRef<HTMLInputElement>(null);
  const { value, purpose, selected } = field;
  // Assigning even the same value would end the composition of a letter.
  useLayoutEffect(() => {
    if (input.current && input.current.value !== value) input.current.value = value;
    if (selected && input.current === document.activeElement) input.current?.select();
  }, [value, selected]);
  const isSecret = purpose === "current-password" || purpose === "new-password";
  const isChat = purpose === "chat";
  return (
    <input
      {...common}
      {...(isSecret ? { type: "password" } : { type: "text" })}
      ref={input}
      aria-label={field.name}
      placeholder={field.hint}
      maxLength={field.maxChars}
      autocomplete={isSecret || purpose === "username" ? purpose : "off"}
      autocapitalize={isChat ? "sentences" : "off"}
      spellcheck={isChat}
      inputMode={purpose === "decimal" ? "decimal" : "text"}
      enterkeyhint={isChat ? "send" : "go"}
      onFocus={(event) => selected && event.currentTarget.select()}
    />
  );
}

function Log({ common, children }: { common: Common; children: ComponentChildren }) {
  const log = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (log.current && isAtEnd.current) log.current.scrollTop = log.current.scrollHeight;
  });
  const onScroll = ({ currentTarget }: { currentTarget: HTMLElement }) => {
    isAtEnd.current = currentTarget.scrollHeight - currentTarget.scrollTop - currentTarget.clientHeight < AT_END_PX;
  };
  return (
    <div {...common} ref={log} role="log" tabIndex={-1} onScroll={onScroll}>
      {children}
    </div>
  );
}
