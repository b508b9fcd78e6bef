// Requests to the API, and hooks that keep a reply fresh.

import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import type { Form, Json, Linked, List, Mistake, Values } from "./resources";

const TOKEN = "dee-token";
/** Fired after any change, so that every view looks again at once. */
const CHANGED = "dee-changed";
/** The most pages that are fetched of a list that a view needs whole. */
const MAX_PAGES = 20;

export class Problem extends Error {
  constructor(
    detail: string,
    readonly status: number,
    readonly errors: Mistake[] = [],
  ) {
    super(detail);
  }
}

/** The token lasts as long as the tab, and is never a cookie. */
export function setToken(token: string | null): void {
  if (token === null) sessionStorage.removeItem(TOKEN);
  else sessionStorage.setItem(TOKEN, token);
  dispatchEvent(new Event(CHANGED));
}

async function request(method: string, href: string, body?: Json): Promise<Response> {
  const token = sessionStorage.getItem(TOKEN);
  const headers = new Headers(token ? { authorization: `Bearer ${token}` } : {});
  if (body !== undefined) headers.set("content-type", "application/json");
  const reply = await fetch(href, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Problem("The server cannot be reached.", 0);
  });
  if (reply.ok) return reply;
  if (reply.status === 401 && token) setToken(null);
  const problem = await reply.json().catch(() => ({ detail: reply.statusText }));
  throw new Problem(problem.detail, reply.status, problem.errors);
}

export async function get<T>(href: string): Promise<T> {
  return (await request("GET", href)).json();
}

export async function getAll<T>(href: string): Promise<List<T>> {
  const list = await get<List<T>>(`${href}${href.includes("?") ? "&" : "?"}limit=500`);
  for (let pages = 1, next = list.links.next; next && pages < MAX_PAGES; pages++) {
    const page = await get<List<T>>(next);
    list.items.push(...page.items);
    next = page.links.next;
  }
  return list;
}

export async function submit<T>(form: Form, values: Values = {}): Promise<T> {
  const reply = await request(form.method, form.href, { ...form.values, ...values });
  dispatchEvent(new Event(CHANGED));
  return reply.headers.get("content-type")?.includes("json") ? reply.json() : (undefined as T);
}

export function formOf(resource: Linked | undefined, name: string): Form | undefined {
  return resource?.forms.find((form) => form.name === name);
}

export function save(name: string, content: Blob): void {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(content), download: name });
  link.click();
  URL.revokeObjectURL(link.href);
}

export async function download(name: string, method: string, href: string): Promise<void> {
  save(name, await (await request(method, href)).blob());
}

export interface Live<T> {
  data?: T;
  problem?: Problem;
}

/**
 * Loads now, after each change and every so many seconds. It waits for one reply before asking for the next, and
 * rests while the tab is hidden. Without a key it loads nothing.
 */
export function useLive<T>(key: string | undefined, seconds: number, load: (key: string) => Promise<T> = get): Live<T> {
  const [live, setLive] = useState<Live<T> & { key?: string }>({});
  const latest = useRef(load);
  latest.current = load;
  useEffect(() => {
    if (key === undefined) return;
    let timer = 0;
    let turn = 0;
    const look = async () => {
      clearTimeout(timer);
      const mine = ++turn;
      const found: Live<T> = await latest.current(key).then(
        (data) => ({ data }),
        (problem: Problem) => ({ problem }),
      );
      if (mine !== turn) return;
      const isPassing = found.problem?.status !== 404;
      setLive((before) => ({ data: before.key === key && isPassing ? before.data : undefined, ...found, key }));
      if (seconds > 0 && !document.hidden) timer = setTimeout(look, seconds * 1000);
    };
    look();
    addEventListener(CHANGED, look);
    document.addEventListener("visibilitychange", look);
    return () => {
      turn++;
      clearTimeout(timer);
      removeEventListener(CHANGED, look);
      document.removeEventListener("visibilitychange", look);
    };
  }, [key, seconds]);
  return live.key === key ? live : {};
}

export function useAll<T>(href: string | undefined, seconds: number): Live<List<T>> {
  return useLive(href, seconds, getAll<T>);
}

/** One page of a list at a time. */
export function usePages<T>(href: string | undefined, seconds: number) {
  const [trail, setTrail] = useState<{ href?: string; pages: string[] }>({ pages: [] });
  const pages = trail.href === href ? trail.pages : [];
  const live = useLive<List<T>>(pages.at(-1) ?? href, seconds);
  const next = live.data?.links.next;
  return {
    ...live,
    onward: next ? () => setTrail({ href, pages: [...pages, next] }) : undefined,
    back: pages.length > 0 ? () => setTrail({ href, pages: pages.slice(0, -1) }) : undefined,
  };
}

/** A value once it has stopped changing for a moment. */
export function useSettled<T>(value: T, milliseconds = 200): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return settled;
}

/** The parts of the address after `#/`, such as the view and an entity's id. */
export function useRoute(): string[] {
  const read = useCallback(() => location.hash.slice(2).split("/").map(decodeURIComponent), []);
  const [route, setRoute] = useState(read);
  useEffect(() => {
    const follow = () => setRoute(read());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, [read]);
  return route;
}

export function routeTo(...parts: (string | number)[]): string {
  return `#/${parts.map(encodeURIComponent).join("/")}`;
}
