// The Rules view: an editor for the live files, beside a list of them and above the history of versions.

import { useEffect, useState } from "preact/hooks";
import type { Problem } from "../../api";
import { Editor } from "../../editor";
import * as format from "../../format";
import { useLive } from "../../live";
import { Button, Card } from "../../parts";
import type { Change, Mistake } from "../../resources";
import { routeTo, type ViewProps } from "../../route";
import { useStore } from "../../store";
import { Conflict, OtherConflicts } from "./conflict";
import { drafts } from "./drafts";
import { FileActions, Sidebar } from "./files";
import { History } from "./history";

interface Outcome {
  good: boolean;
  summary: string;
  changes: string[];
  mistakes: Mistake[];
}

function succeeded(change: Change, isDryRun: boolean): Outcome {
  const done = isDryRun
    ? `It would load, and touch ${format.count(change.entities, "entity")}.`
    : `Version ${change.version} is live.`;
  const summary = change.changed ? done : "Nothing differs.";
  return { good: true, summary, changes: change.changes, mistakes: change.warnings };
}

function failed({ message, errors }: Problem): Outcome {
  const summary = errors.length > 0 ? "It does not load, so nothing has changed." : format.sentence(message);
  return { good: false, summary, changes: [], mistakes: errors };
}

/** Lets Ctrl+Z take back a Discard, wherever the focus has gone. */
function useUndoOfDiscard(path: string): void {
  useEffect(() => {
    const press = (event: KeyboardEvent) => {
      const isUndo = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key.toLowerCase() === "z";
      if (!isUndo || event.target instanceof HTMLInputElement || !drafts.canRestore(path)) return;
      event.preventDefault();
      drafts.restore();
    };
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  }, [path]);
}

export function Rules({ root, route: [wanted, line] }: ViewProps) {
  const href = root.links.files ?? "";
  const [outcome, setOutcome] = useState<Outcome>();
  const files = useLive(href, 3, () => drafts.refresh(href));
  useStore(drafts.revision);
  // The first file is chosen once, so that one which someone else adds does not take its place.
  const [first, setFirst] = useState<string>();
  const fallback = first ?? drafts.paths().find((it) => it.startsWith("rules/")) ?? "game.toml";
  if (first === undefined && drafts.isLoaded) setFirst(fallback);
  const path = wanted || fallback;
  useUndoOfDiscard(path);

  const send = (isDryRun: boolean) => async () => {
    const next = await drafts.apply(href, isDryRun).then((change) => change && succeeded(change, isDryRun), failed);
    if (next) setOutcome(next);
  };
  const discard = () => {
    drafts.discard(path);
    setOutcome(undefined);
  };
  const isInConflict = drafts.conflicts().includes(path);
  const canSend = drafts.size > 0 && !drafts.isSending;
  const tools = (
    <>
      <FileActions path={path} />
      <Button onClick={drafts.draft(path) && !drafts.isSending ? discard : undefined}>Discard</Button>
      <Button onClick={canSend ? send(true) : undefined}>Dry run</Button>
      <Button once kind="primary" onClick={canSend ? send(false) : undefined}>
        Apply{drafts.size > 1 && ` ${drafts.size} files`}
      </Button>
    </>
  );
  return (
    <div class="split side-left">
      <Sidebar root={root} path={path} />
      <div class="stack">
        <Card title={<code>{path}</code>} live={files} tools={tools}>
          {outcome && <Verdict {...outcome} />}
          <OtherConflicts path={path} />
          {drafts.canRestore(path) && (
            <p class="quiet">
              Your edit has been discarded.{" "}
              <Button kind="link" onClick={() => drafts.restore()}>
                Bring it back
              </Button>
            </p>
          )}
          {isInConflict ? (
            <Conflict path={path} settled={() => setOutcome(undefined)} />
          ) : (
            <Source path={path} line={Number(line)} mistakes={outcome?.mistakes} />
          )}
        </Card>
        <History href={root.links.versions} current={root.content_version} />
      </div>
    </div>
  );
}

function Source({ path, line, mistakes }: { path: string; line: number; mistakes?: Mistake[] }) {
  const [text, draft] = [drafts.text(path), drafts.draft(path)];
  if (text === null && draft) {
    return <p class="verdict warn">Apply {draft.partner ? `renames it to ${draft.partner}` : "deletes this file"}.</p>;
  }
  if (text === null) {
    const missing = "The game has no text file of its own here. A package's classes are changed by extending them.";
    return <p class="quiet">{drafts.isLoaded ? missing : "Loading…"}</p>;
  }
  return (
    <>
      {draft?.partner && <p class="verdict warn">Apply renames {draft.partner} to this.</p>}
      <Editor
        path={path}
        text={text}
        line={line}
        mistakes={mistakes}
        edit={(...texts) => drafts.edit(path, ...texts)}
      />
    </>
  );
}

function Verdict({ good, summary, changes, mistakes }: Outcome) {
  return (
    <div class={`verdict ${good ? "good" : "bad"}`} role="status">
      <b>{summary}</b>
      <ul>
        {changes.map((change) => (
          <li key={change}>{change}</li>
        ))}
        {mistakes.map(({ file, line, message }) => (
          <li key={`${file}${line}${message}`}>
            <a href={routeTo("rules", file, line)}>{line > 0 ? `${file}:${line}` : file}</a> {message}
          </li>
        ))}
      </ul>
    </div>
  );
}
