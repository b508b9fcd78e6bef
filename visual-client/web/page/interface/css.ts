// A view's style as CSS. What is left out comes from the class `view`.

import type { CSSProperties } from "preact";
import type { Length, Position, View } from "../generated/player.js";

const length = (value: Length | undefined) => (typeof value === "number" ? `${value}px` : value);
const sides = (values: number[] | undefined) => values?.map(length).join(" ");

export function cssOf({ style, text }: View): CSSProperties {
  const css: CSSProperties = {
    flexDirection: style.flexDirection,
    flexWrap: style.wraps ? "wrap" : undefined,
    alignItems: style.alignItems,
    justifyContent: style.justifyContent,
    gap: length(style.gap),
    flexGrow: style.flexGrow,
    flexShrink: style.rigid ? 0 : undefined,
    flexBasis: length(style.flexBasis),
    width: length(style.width),
    height: length(style.height),
    minWidth: length(style.minWidth),
    minHeight: length(style.minHeight),
    maxWidth: length(style.maxWidth),
    maxHeight: length(style.maxHeight),
    aspectRatio: style.aspectRatio && String(style.aspectRatio),
    padding: sides(style.padding),
    margin: sides(style.margin),
    overflow: style.clips ? "hidden" : undefined,
    backgroundColor: style.backgroundColor,
    borderColor: style.borderColor,
    borderWidth: length(style.borderWidth),
    borderRadius: length(style.borderRadius),
  };
  if (style.position) {
    css.position = "absolute";
    css.top = css.left = "0";
    css.width ??= "max-content";
  }
  if (text) {
    css.fontSize = length(text.size);
    css.color = text.color;
    css.textAlign = text.align;
  }
  return css;
}

/** A name tag moves in every frame, and a transform moves it without laying anything out. */
export function transformOf(position: Position | undefined): string {
  if (!position) return "";
  const { point, anchor, turn } = position;
  const placed = `translate(${point[0]}px, ${point[1]}px) translate(${-100 * anchor[0]}%, ${-100 * anchor[1]}%)`;
  return turn ? `${placed} rotate(${turn}rad)` : placed;
}

export function classOf({ role, solid, drags, text }: View): string {
  const scroller = solid && (role?.kind === "list" || role?.kind === "log");
  const holds = role?.kind === "button" && role.holds;
  const { wraps, heading, shadow } = text ?? {};
  const classes = Object.entries({ view: true, solid, drags, holds, scroller, text, wraps, heading, shadow });
  return classes.flatMap(([name, applies]) => (applies ? name : [])).join(" ");
}
