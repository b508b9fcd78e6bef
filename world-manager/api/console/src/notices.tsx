// A line in the corner that says how something went.

import { Store, useStore } from "./store";

export type Tone = "good" | "warn" | "bad";

const SHOWN_MS: Record<Tone, number> = { good: 5000, warn: 20_000, bad: 20_000 };

const notice = new Store<{ text: string; tone: Tone } | undefined>(undefined);
let timer = 0;

function dismiss(): void {
  notice.value = undefined;
}

export function notify(text: string, tone: Tone): void {
  notice.value = { text, tone };
  clearTimeout(timer);
  timer = setTimeout(dismiss, SHOWN_MS[tone]);
}

/** Does something, and says how it went. */
export async function attempt(work: Promise<unknown>, done?: string): Promise<void> {
  try {
    await work;
    if (done) notify(done, "good");
  } catch (problem) {
    notify((problem as Error).message, "bad");
  }
}

export function Notices() {
  const shown = useStore(notice);
  return (
    <output class={`notice ${shown?.tone ?? ""}`}>
      {shown && <span>{shown.text}</span>}
      {shown && (
        <button type="button" class="link" aria-label="Dismiss" onClick={dismiss}>
          ×
        </button>
      )}
    </output>
  );
}
