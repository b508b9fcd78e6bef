// Requests to the API. None waits without end.

import type { Form, Json, Linked, List, Mistake, Values } from "./resources";
import { Store } from "./store";

export const ROOT = "/api";
/** The page polls the root, which is always quick. When that has no answer for this long, nothing else will. */
const ROOT_TIMEOUT_MS = 15_000;
/** The server gives up on a drain or a move before this. */
const TIMEOUT_MS = 150_000;
/** The most pages that are fetched of a list that a view needs whole. */
const MAX_PAGES = 20;
const TOKEN_KEY = "dee-token";

export class Problem extends Error {
  constructor(
    detail: string,
    /** Zero if there was no reply. */
    readonly status: number,
    readonly errors: Mistake[] = [],
  ) {
    super(detail);
  }

  /** Whether the same request may work later. */
  get isTemporary(): boolean {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/** It lasts as long as the tab, and is never a cookie. */
export const token = new Store(sessionStorage.getItem(TOKEN_KEY));
token.subscribe(() => {
  if (token.value === null) sessionStorage.removeItem(TOKEN_KEY);
  else sessionStorage.setItem(TOKEN_KEY, token.value);
});

/** Counts the forms that have been sent, so that every view looks again after each. */
export const submissions = new Store(0);

const waiting = new Set<AbortController>();

interface Request<T> {
  method: string;
  href: string;
  body?: Json;
  bearer?: string | null;
  read: (reply: Response) => Promise<T>;
}

export async function request<T>({ method, href, body, bearer = token.value, read }: Request<T>): Promise<T> {
  const headers = new Headers(bearer ? { authorization: `Bearer ${bearer}` } : {});
  if (body !== undefined) headers.set("content-type", "application/json");
  const control = new AbortController();
  const giveUp = () => {
    for (const each of href === ROOT ? waiting : [control]) each.abort();
  };
  const timer = setTimeout(giveUp, href === ROOT ? ROOT_TIMEOUT_MS : TIMEOUT_MS);
  waiting.add(control);
  try {
    const reply = await fetch(href, { method, headers, body: JSON.stringify(body), signal: control.signal });
    // A large download may take longer than that.
    if (href !== ROOT) clearTimeout(timer);
    if (reply.ok) return await read(reply);
    if (reply.status === 401 && bearer !== null && bearer === token.value) token.value = null;
    const problem = await reply.json().catch(() => ({}));
    throw new Problem(problem.detail ?? `The server answered ${reply.status}.`, reply.status, problem.errors);
  } catch (error) {
    if (error instanceof Problem) throw error;
    const cause = control.signal.aborted ? "The server did not answer" : "The server cannot be reached";
    throw new Problem(method === "GET" ? `${cause}.` : `${cause}, so this may or may not have happened.`, 0);
  } finally {
    clearTimeout(timer);
    waiting.delete(control);
  }
}

export function get<T>(href: string): Promise<T> {
  return request({ method: "GET", href, read: (reply) => reply.json() });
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

export function submit<T>({ method, href, values: given }: Form, values: Values = {}): Promise<T> {
  const read = async (reply: Response) =>
    reply.headers.get("content-type")?.includes("json") ? reply.json() : undefined;
  const body = method === "GET" ? undefined : { ...given, ...values };
  return request<T>({ method, href, body, read }).finally(() => submissions.value++);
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
  save(name, await request({ method, href, read: (reply) => reply.blob() }));
}
