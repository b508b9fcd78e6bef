// Each view as the element that has its meaning. Words only ever become text nodes and attribute values.

import { Component, type ComponentChildren, type CSSProperties } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Field, Picture, View, ViewUpdate } from "../generated/player.js";
import { classOf, cssOf } from "./css.js";
import type { Pictures } from "./pictures.js";

/** A log that is scrolled to within this of its end follows new messages. */
const AT_END_PX = 8;

interface Common {
  "data-view": number;
  class: string;
  style: CSSProperties;
}

interface PaintedProps {
  update: ViewUpdate;
  pictures: Pictures;
  isItem: boolean;
}

/** An update that is only an id leaves that view's elements as they are. */
class Painted extends Component<PaintedProps> {
  override shouldComponentUpdate({ update }: PaintedProps): boolean {
    return typeof update !== "number";
  }

  override render({ update, pictures, isItem }: PaintedProps): ComponentChildren {
    return typeof update === "number" ? null : contentOf(update.view, update.children, pictures, isItem);
  }
}

export function elementOf(update: ViewUpdate, pictures: Pictures, isItem = false): ComponentChildren {
  const key = typeof update === "number" ? update : update.view.id;
  return <Painted key={key} update={update} pictures={pictures} isItem={isItem} />;
}

function contentOf(view: View, children: ViewUpdate[], pictures: Pictures, isItem: boolean): ComponentChildren {
  if (view.style.hidden) return null;
  const { id, role, picture } = view;
  const common: Common = { "data-view": id, class: classOf(view), style: cssOf(view) };
  if (role?.kind === "field") return <TextField common={common} field={role} />;

  const inside = view.text?.words ?? [
    picture && <Canvas key="picture" picture={picture} pictures={pictures} border={view.style.borderWidth ?? 0} />,
    ...children.map((child) => elementOf(child, pictures, role?.kind === "list")),
  ];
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
    case "slider":
      return {
        role: "slider",
        tabIndex: 0,
        "aria-label": role.name,
        "aria-valuenow": role.value,
        "aria-valuemin": role.min,
        "aria-valuemax": role.max,
      };
    case "image":
      return { role: "img", "aria-label": role.name };
    case "list":
      return { role: "list", tabIndex: -1 };
    case "alert":
    case "tooltip":
      return { role: role.kind };
    case "decoration":
      return { "aria-hidden": true };
    default:
      return {};
  }
}

function Canvas({ picture, pictures, border }: { picture: Picture; pictures: Pictures; border: number }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    if (canvas.current) pictures.show(canvas.current, picture);
  });
  useLayoutEffect(() => {
    const shown = canvas.current;
    return () => void (shown && pictures.show(shown, undefined));
  }, [pictures]);
  return <canvas ref={canvas} class="picture" style={{ "--edge": `${border}px` }} />;
}

function TextField({ common, field }: { common: Common; field: Field }) {
  const input = useRef<HTMLInputElement & HTMLTextAreaElement>(null);
  const { value, purpose, selected } = field;
  // Assigning even the same value would end the composition of a letter.
  useLayoutEffect(() => {
    if (input.current && input.current.value !== value) input.current.value = value;
    if (selected && input.current === document.activeElement) input.current?.select();
  }, [value, selected]);
  const isSecret = purpose === "current-password" || purpose === "new-password";
  const isChat = purpose === "chat";
  const shared = {
    ...common,
    ref: input,
    dir: "auto" as const,
    "aria-label": field.name,
    placeholder: field.hint,
    maxLength: field.maxChars,
    onFocus: () => selected && input.current?.select(),
  };
  if (field.lines > 1) return <textarea {...shared} rows={field.lines} />;
  return (
    <input
      {...shared}
      {...(isSecret ? { type: "password" } : { type: "text" })}
      autocomplete={isSecret || purpose === "username" ? purpose : "off"}
      autocapitalize={isChat ? "sentences" : "off"}
      spellcheck={isChat}
      inputMode={purpose === "decimal" ? "decimal" : "text"}
      enterkeyhint={isChat ? "send" : "go"}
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
