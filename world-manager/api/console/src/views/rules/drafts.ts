// The live files, and the edits to them that have not been applied. They outlast a visit to another view.

import { formOf, getAll, Problem, submit } from "../../api";
import type { Change, File, Form } from "../../resources";
import { Store } from "../../store";

/** A file's text, or null if there is no such file. */
type Text = string | null;

export interface Draft {
  text: Text;
  /** The live text that it was made from. If the live text is now another, the two are in conflict. */
  original: Text;
  /** The text that was last sent. If that turns out to be live, it is one's own edit and no conflict. */
  sent?: Text;
  /** The other path of a rename. */
  partner?: string;
}

export class Drafts {
  /** Changes whenever anything here does. */
  readonly revision = new Store(0);
  #live = new Map<string, string>();
  #form?: Form;
  readonly #drafts = new Map<string, Draft>();
  /** What Discard last took, until anything else is edited. */
  #discarded = new Map<string, Draft>();
  #isSending = false;
  /** Listings are numbered as they are asked for, so that a late one cannot put older texts back. */
  #asked = 0;
  #shown = 0;

  get isLoaded(): boolean {
    return this.#form !== undefined;
  }

  get isSending(): boolean {
    return this.#isSending;
  }

  get size(): number {
    return this.#drafts.size;
  }

  /** Every file that is live or has a draft. */
  paths(): string[] {
    return [...new Set([...this.#live.keys(), ...this.#drafts.keys()])].sort();
  }

  live(path: string): Text {
    return this.#live.get(path) ?? null;
  }

  draft(path: string): Readonly<Draft> | undefined {
    return this.#drafts.get(path);
  }

  /** A file as it would be once applied. */
  text(path: string): Text {
    const draft = this.#drafts.get(path);
    return draft ? draft.text : this.live(path);
  }

  conflicts(): string[] {
    return [...this.#drafts].filter(([path, draft]) => draft.original !== this.live(path)).map(([path]) => path);
  }

  canRestore(path: string): boolean {
    return this.#discarded.has(path);
  }

  async refresh(href: string): Promise<true> {
    const number = ++this.#asked;
    const listing = await getAll<File>(href);
    if (number > this.#shown) {
      this.#shown = number;
      this.#live = new Map(listing.items.map((file) => [file.path, file.text]));
      this.#form = formOf(listing, "edit");
      this.#settle();
    }
    return true;
  }

  /** `before` is the text that the editor showed, which may be older than the live one. */
  edit(path: string, text: Text, before: Text = this.live(path), partner?: string): void {
    const draft = this.#drafts.get(path) ?? { original: before };
    this.#drafts.set(path, { ...draft, text, ...(partner && { partner }) });
    this.#discarded.clear();
    this.#settle();
  }

  rename(from: string, to: string): void {
    this.edit(to, this.text(from), undefined, this.#drafts.get(from)?.partner ?? from);
    this.edit(from, null, undefined, to);
  }

  /** Drops a file's draft and, for a rename, its other half. */
  discard(path: string): void {
    const isDropped = ([other, draft]: [string, Draft]) =>
      other === path || other === this.#drafts.get(path)?.partner || draft.partner === path;
    this.#discarded = new Map([...this.#drafts].filter(isDropped));
    for (const other of this.#discarded.keys()) this.#drafts.delete(other);
    this.#settle();
  }

  /** Brings back what was discarded, in conflict again if it was before. */
  restore(): void {
    for (const [path, draft] of this.#discarded) this.#drafts.set(path, draft);
    this.#discarded.clear();
    this.#settle();
  }

  /** Ends a conflict in favour of the draft. `theirs` is the live text that its author was shown. */
  keep(path: string, theirs: Text): void {
    const draft = this.#drafts.get(path);
    if (draft) draft.original = theirs;
    this.#settle();
  }

  /** Sends every draft as one version. It gives nothing if some are being sent already. */
  async apply(href: string, isDryRun: boolean): Promise<Change | undefined> {
    if (this.#isSending) return undefined;
    this.#isSending = true;
    const texts = [...this.#drafts].map(([path, { text }]) => ({ path, text }));
    this.#settle();
    try {
      // The server refuses an edit to a file that has changed since this listing, and the page checks the rest.
      await this.refresh(href);
      const conflicts = this.conflicts().filter((path) => this.text(path) !== this.live(path));
      if (conflicts.length > 0)
        throw new Problem(`Nothing is applied while ${conflicts.join(" and ")} has a conflict.`, 409);
      for (const { path, text } of isDryRun ? [] : texts) Object.assign(this.#drafts.get(path) ?? {}, { sent: text });
      const change = await submit<Change>(this.#form as Form, {
        write: texts.filter(({ text }) => text !== null),
        delete: texts.filter(({ path, text }) => text === null && this.#live.has(path)).map(({ path }) => path),
        dry_run: isDryRun,
      });
      if (!isDryRun) this.#takeAsLive(texts);
      return change;
    } finally {
      this.#isSending = false;
      this.#settle();
    }
  }

  #takeAsLive(texts: { path: string; text: Text }[]): void {
    this.#shown = this.#asked;
    for (const { path, text } of texts) {
      if (text === null) this.#live.delete(path);
      else this.#live.set(path, text);
      const draft = this.#drafts.get(path);
      if (draft) draft.partner = undefined;
    }
  }

  #settle(): void {
    for (const [path, draft] of this.#drafts) {
      const live = this.live(path);
      if (draft.sent === live) Object.assign(draft, { original: live, sent: undefined });
      // While a text is on its way, a draft that goes back to the live one is still an edit.
      if (draft.text === live && !this.#isSending) this.#drafts.delete(path);
    }
    this.revision.value++;
  }
}

export const drafts = new Drafts();
addEventListener("beforeunload", (event) => drafts.size > 0 && event.preventDefault());
