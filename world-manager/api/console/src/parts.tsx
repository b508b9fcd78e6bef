// The pieces that every view is made of.

import { type ComponentChildren, createContext } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import * as format from "./format";
import type { Live } from "./live";
import type { Tone } from "./notices";
import { routeTo } from "./route";

interface CardProps {
  title: ComponentChildren;
  tools?: ComponentChildren;
  /** What it shows. While that cannot be had, the card says so. */
  live?: Live<unknown>;
  children?: ComponentChildren;
}

export function Card({ title, tools, live, children }: CardProps) {
  const isStale = live?.problem && live.data !== undefined;
  return (
    <section class="card">
      <header>
        <h2>
          {title} {isStale && <Badge kind="bad">out of date</Badge>}
        </h2>
        {tools && <div class="tools">{tools}</div>}
      </header>
      {live?.problem && !isStale && <p class="problem">{format.sentence(live.problem.message)}</p>}
      {children}
    </section>
  );
}

export function Banner({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return (
    <p class={`banner ${tone}`} role="alert">
      {children}
    </p>
  );
}

/** Brings what it holds into view when it appears, since on a small screen that may be far from what was pressed. */
export function Revealed({ children }: { children: ComponentChildren }) {
  const top = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const { top: y = 0 } = top.current?.getBoundingClientRect() ?? {};
    if (y < 0 || y > innerHeight / 3) top.current?.scrollIntoView({ block: "start" });
  }, []);
  return (
    <div class="revealed" ref={top}>
      {children}
    </div>
  );
}

/** Whether the row that a button is in has just moved. */
export const Moving = createContext(false);

/** The second click of a double click, which may land on whatever the first has put there. */
export function isRepeatClick(event: MouseEvent): boolean {
  return event.detail > 1;
}

interface ButtonProps {
  /** Without it the button is disabled, as it also is until the promise that this returns is settled. */
  onClick?: () => unknown;
  /** Whether a double click counts as one. */
  once?: boolean;
  kind?: string;
  label?: string;
  children: ComponentChildren;
}

export function Button({ onClick, once, kind, label, children }: ButtonProps) {
  const [isBusy, setBusy] = useState(false);
  const isMoving = useContext(Moving);
  const press = (event: MouseEvent) => {
    if (once && isRepeatClick(event)) return;
    const work = onClick?.();
    if (!(work instanceof Promise)) return;
    setBusy(true);
    work.finally(() => setBusy(false));
  };
  return (
    <button type="button" class={kind} aria-label={label} disabled={!onClick || isBusy || isMoving} onClick={press}>
      {children}
    </button>
  );
}

/** A name from the game's code, which breaks after an underscore if it must. */
export function Identifier({ name }: { name: string }) {
  return <>{name.split(/(?<=_)/).map((part, index) => (index > 0 ? [<wbr key={index} />, part] : part))}</>;
}

export function Facts({ facts }: { facts: [string, ComponentChildren][] }) {
  return (
    <dl>
      {facts.map(([name, fact]) => (
        <div key={name}>
          <dt>
            <Identifier name={name} />
          </dt>
          <dd>{fact}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Tabs<T extends string>({
  names,
  chosen,
  choose,
}: {
  names: T[];
  chosen: T;
  choose: (name: T) => void;
}) {
  return (
    <div class="tabs">
      {names.map((name) => (
        <button key={name} type="button" aria-pressed={name === chosen} onClick={() => choose(name)}>
          {name}
        </button>
      ))}
    </div>
  );
}

export function Select(props: { label: string; names: string[]; chosen?: string; choose: (name: string) => void }) {
  return (
    <select aria-label={props.label} value={props.chosen} onChange={(event) => props.choose(event.currentTarget.value)}>
      {props.names.map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
}

export function Search({ label, text, set }: { label: string; text: string; set: (text: string) => void }) {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={text}
      onInput={(event) => set(event.currentTarget.value)}
    />
  );
}

export function Badge({ kind, children }: { kind?: Tone; children: ComponentChildren }) {
  return <span class={`badge ${kind ?? ""}`}>{children}</span>;
}

export function Bar({ share }: { share: number }) {
  return (
    <span class="meter">
      <span style={{ width: `${Math.min(Math.max(share, 0), 1) * 100}%` }} />
    </span>
  );
}

export function EntityLink({ id, name }: { id: number; name?: string | null }) {
  return (
    <a href={routeTo("inspector", id)}>
      <bdi>{name ?? `#${id}`}</bdi>
    </a>
  );
}
