// The pieces that every view is made of.

import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type Live, routeTo } from "./api";

const NOTICE = "dee-notice";
const NOTICE_MILLISECONDS = 5000;

/** Does something, and says how it went. */
export async function attempt(work: Promise<unknown>, done?: string): Promise<boolean> {
  const say = (text: string, bad: boolean) => dispatchEvent(new CustomEvent(NOTICE, { detail: { text, bad } }));
  try {
    await work;
    if (done) say(done, false);
    return true;
  } catch (problem) {
    say((problem as Error).message, true);
    return false;
  }
}

export function Notices() {
  const [notice, setNotice] = useState<{ text: string; bad: boolean }>();
  useEffect(() => {
    let timer = 0;
    const show = (event: Event) => {
      setNotice((event as CustomEvent).detail);
      clearTimeout(timer);
      timer = setTimeout(() => setNotice(undefined), NOTICE_MILLISECONDS);
    };
    addEventListener(NOTICE, show);
    return () => removeEventListener(NOTICE, show);
  }, []);
  return <output class={`notice ${notice ? (notice.bad ? "bad" : "good") : ""}`}>{notice?.text}</output>;
}

interface CardProps {
  title: ComponentChildren;
  tools?: ComponentChildren;
  live?: Live<unknown>;
  children?: ComponentChildren;
}

export function Card({ title, tools, live, children }: CardProps) {
  return (
    <section class="card">
      <header>
        <h2>{title}</h2>
        {tools && <div class="tools">{tools}</div>}
      </header>
      {live?.problem && <p class="problem">{live.problem.message}</p>}
      {children}
    </section>
  );
}

export function Button(props: { onClick?: () => void; kind?: string; children: ComponentChildren }) {
  return (
    <button type="button" class={props.kind} disabled={!props.onClick} onClick={props.onClick}>
      {props.children}
    </button>
  );
}

export type Column<T> = [heading: string, cell: (row: T) => ComponentChildren, kind?: "number" | "wide" | "actions"];

export function Table<T>({ rows, columns, empty }: { rows?: T[]; columns: Column<T>[]; empty: string }) {
  if (!rows?.length) return <p class="quiet">{rows ? empty : "Loading…"}</p>;
  return (
    <div class="scroll">
      <table>
        <thead>
          <tr>
            {columns.map(([heading, , kind]) => (
              <th key={heading} class={kind}>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={index}>
              {columns.map(([heading, cell, kind]) => (
                <td key={heading} class={kind}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function Pager({ back, onward }: { back?: () => void; onward?: () => void }) {
  if (!back && !onward) return null;
  return (
    <div class="tools pager">
      <Button onClick={back}>Previous</Button>
      <Button onClick={onward}>Next</Button>
    </div>
  );
}

export function Facts({ facts }: { facts: [string, ComponentChildren][] }) {
  return (
    <dl>
      {facts.map(([name, fact]) => (
        <div key={name}>
          <dt>{name}</dt>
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

export function Badge({ kind, children }: { kind?: "good" | "bad" | "warn"; children: ComponentChildren }) {
  return <span class={`badge ${kind ?? ""}`}>{children}</span>;
}

export function Bar({ share }: { share: number }) {
  return (
    <span class="bar">
      <span style={{ width: `${Math.min(Math.max(share, 0), 1) * 100}%` }} />
    </span>
  );
}

export function EntityLink({ id, name }: { id: number; name?: string | null }) {
  return <a href={routeTo("inspector", id)}>{name ?? `#${id}`}</a>;
}
