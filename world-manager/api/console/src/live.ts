// Hooks that keep a reply fresh, and say when it is not.

import { useEffect, useRef, useState } from "preact/hooks";
import { get, getAll, Problem, submissions } from "./api";
import type { List } from "./resources";

/** After this long without a reply, what is shown is marked as out of date. */
const LATE_MS = 5000;
const RETRY_SECONDS = 2;

export interface Live<T> {
  /** With a problem, this is the last reply that came. */
  data?: T;
  problem?: Problem;
}

/**
 * Loads now, after each form that is sent and every so many seconds; with `"once"`, only until it has a reply. It
 * waits for one reply before asking for the next, and rests while the tab is hidden. Without a key it loads nothing.
 */
export function useLive<T>(
  key: string | undefined,
  seconds: number | "once",
  load: (key: string) => Promise<T> = get,
): Live<T> {
  const [live, setLive] = useState<Live<T> & { key?: string }>({});
  const latest = useRef(load);
  latest.current = load;
  useEffect(() => {
    if (key === undefined) return;
    let timer = 0;
    let turn = 0;
    let isDone = false;
    const show = (found: Live<T>) =>
      setLive((before) => ({
        data: before.key === key && found.problem?.isTemporary ? before.data : undefined,
        ...found,
        key,
      }));
    const look = async () => {
      if (isDone) return;
      clearTimeout(timer);
      timer = setTimeout(() => show({ problem: new Problem("The server is not answering.", 0) }), LATE_MS);
      const mine = ++turn;
      const found: Live<T> = await latest.current(key).then(
        (data) => ({ data }),
        (problem: Problem) => ({ problem }),
      );
      if (mine !== turn) return;
      clearTimeout(timer);
      show(found);
      isDone = seconds === "once" && !found.problem?.isTemporary;
      const pause = seconds === "once" || found.problem ? RETRY_SECONDS : seconds;
      if (!document.hidden) timer = setTimeout(look, pause * 1000);
    };
    look();
    const unsubscribe = submissions.subscribe(look);
    document.addEventListener("visibilitychange", look);
    return () => {
      turn++;
      clearTimeout(timer);
      unsubscribe();
      document.removeEventListener("visibilitychange", look);
    };
  }, [key, seconds]);
  return live.key === key ? live : {};
}

export function useAll<T>(href: string | undefined, seconds: number): Live<List<T>> {
  return useLive(href, seconds, getAll<T>);
}

/** One page of a list at a time. When the list shrinks and leaves a page empty, it goes back to the one before. */
export function usePages<T>(href: string | undefined, seconds: number) {
  const [trail, setTrail] = useState<{ href?: string; pages: string[] }>({ pages: [] });
  const pages = trail.href === href ? trail.pages : [];
  const live = useLive<List<T>>(pages.at(-1) ?? href, seconds);
  const next = live.data?.links.next;
  const back = pages.length > 0 ? () => setTrail({ href, pages: pages.slice(0, -1) }) : undefined;
  const isPastTheEnd = back && live.data?.items.length === 0;
  useEffect(() => {
    if (isPastTheEnd) back();
    else if (trail.href !== href) setTrail({ href, pages: [] });
  });
  return {
    data: isPastTheEnd ? undefined : live.data,
    problem: live.problem,
    onward: next ? () => setTrail({ href, pages: [...pages, next] }) : undefined,
    back,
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
