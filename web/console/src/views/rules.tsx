// The Rules view: the class tree, an editor for the live files, and the history of versions.

import { useEffect, useState } from "preact/hooks";
import { formOf, type Problem, routeTo, submit, useAll, useLive, usePages } from "../api";
import { Editor } from "../editor";
import * as format from "../format";
import { Action } from "../forms";
import type { ViewProps } from "../main";
import { Badge, Button, Card, Pager, Table, Tabs } from "../parts";
import type { Change, Class, File, Linked, Mistake, Version } from "../resources";

/** A file as it is being edited, and the version that the editing began from. */
type Drafts = Map<string, { text: string; base: number }>;

/** Drafts outlast a visit to another view. */
let kept: Drafts = new Map();
addEventListener("beforeunload", (event) => kept.size > 0 && event.preventDefault());

interface Outcome {
  good: boolean;
  summary: string;
  changes: string[];
  mistakes: Mistake[];
}

function describe(change: Change, isDry: boolean): Outcome {
  const touched = `${format.number(change.entities)} ${change.entities === 1 ? "entity" : "entities"}`;
  const done = isDry ? `It would load, and touch ${touched}.` : `Version ${change.version} is live.`;
  return {
    good: true,
    summary: change.changed ? done : "Nothing differs.",
    changes: change.changes,
    mistakes: change.warnings,
  };
}

export function Rules({ root, route: [wanted, line] }: ViewProps) {
  const [tab, setTab] = useState<"Classes" | "Files">("Classes");
  const [drafts, setDrafts] = useState(kept);
  const [outcome, setOutcome] = useState<Outcome>();
  useEffect(() => {
    kept = drafts;
  }, [drafts]);
  const files = useAll<File>(root.links.files, 3);
  const classes = useAll<Class>(root.links.classes, 10).data?.items ?? [];
  const form = formOf(files.data, "edit");
  const live = new Map(files.data?.items.map((file) => [file.path, file.text]));
  const path = wanted || [...live.keys()].find((it) => it.startsWith("rules/")) || "game.toml";
  const text = drafts.get(path)?.text ?? live.get(path);

  const edit = (edited: string) => {
    const next = new Map(drafts);
    if (edited === live.get(path)) next.delete(path);
    else next.set(path, { text: edited, base: drafts.get(path)?.base ?? Number(form?.values.base) });
    setDrafts(next);
  };
  const create = () => {
    const name = prompt("The new file's path", "rules/new.lua");
    if (!name || live.has(name)) return;
    setDrafts(new Map(drafts).set(name, { text: "", base: Number(form?.values.base) }));
    location.assign(routeTo("rules", name));
  };
  const send = (dry_run: boolean) => async () => {
    if (!form) return;
    const write = [...drafts].map(([path, { text }]) => ({ path, text }));
    const base = Math.min(...[...drafts.values()].map((draft) => draft.base));
    try {
      setOutcome(describe(await submit<Change>(form, { base, write, dry_run }), dry_run));
      if (!dry_run) setDrafts(new Map());
    } catch (error) {
      const { message, errors } = error as Problem;
      setOutcome({
        good: false,
        summary: errors.length > 0 ? "It does not load, so nothing has changed." : message,
        changes: [],
        mistakes: errors,
      });
    }
  };
  const discard = () => {
    setDrafts(new Map([...drafts].filter(([other]) => other !== path)));
    setOutcome(undefined);
  };

  const isDirty = drafts.size > 0;
  const tools = (
    <>
      <Button onClick={drafts.has(path) ? discard : undefined}>Discard</Button>
      <Button onClick={isDirty ? send(true) : undefined}>Dry run</Button>
      <Button kind="primary" onClick={isDirty ? send(false) : undefined}>
        Apply{drafts.size > 1 && ` ${drafts.size} files`}
      </Button>
    </>
  );
  return (
    <div class="split side-left">
      <Card
        title={<Tabs names={["Classes", "Files"]} chosen={tab} choose={setTab} />}
        tools={<Button onClick={create}>New file</Button>}
      >
        {tab === "Classes" ? (
          <ClassTree classes={classes} parent={null} isOwn={(of) => live.has(of.file)} />
        ) : (
          <ul class="list">
            {[...new Set([...live.keys(), ...drafts.keys()])].sort().map((it) => (
              <li key={it}>
                <a href={routeTo("rules", it)} aria-current={it === path}>
                  <span>{it}</span> {drafts.has(it) && <Badge kind="warn">edited</Badge>}
                </a>
              </li>
            ))}
          </ul>
        )}
      </Card>
      <div class="stack">
        <Card title={<code>{path}</code>} live={files} tools={tools}>
          {outcome && <Verdict {...outcome} />}
          {text !== undefined && (
            <Editor path={path} text={text} line={Number(line)} mistakes={outcome?.mistakes} edit={edit} />
          )}
          {text === undefined && files.data && (
            <p class="quiet">This file is not the game's own. A package's classes are changed by extending them.</p>
          )}
        </Card>
        <History href={root.links.versions} current={root.content_version} />
      </div>
    </div>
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
            <a href={routeTo("rules", file, line)}>
              {file}:{line}
            </a>{" "}
            {message}
          </li>
        ))}
      </ul>
    </div>
  );
}

function ClassTree({
  classes,
  parent,
  isOwn,
}: {
  classes: Class[];
  parent: string | null;
  isOwn: (of: Class) => boolean;
}) {
  const children = classes.filter((of) => of.extends === parent);
  children.sort((a, b) => Number(isOwn(b)) - Number(isOwn(a)) || a.name.localeCompare(b.name));
  if (children.length === 0) return null;
  return (
    <ul class="list">
      {children.map((of) => (
        <li key={of.name}>
          <a href={routeTo("rules", of.file, of.line)} class={isOwn(of) ? "" : "quiet"} title={of.mixins.join(", ")}>
            <span>{of.name}</span> <small>{format.number(of.population)}</small>
          </a>
          <ClassTree classes={classes} parent={of.name} isOwn={isOwn} />
        </li>
      ))}
    </ul>
  );
}

function History({ href, current }: { href?: string; current: number }) {
  const versions = usePages<Version>(`${href}?limit=10`, 3);
  const [opened, open] = useState<string>();
  const shown = useLive<Version>(opened, 0).data;
  const actions = (it: Version & Linked) => (
    <>
      <Button onClick={() => open(opened === it.links.self ? undefined : it.links.self)}>Diff</Button>
      {it.version === current ? (
        <Badge kind="good">live</Badge>
      ) : (
        <Action form={formOf(it, "roll_back")} subject={`version ${it.version}`} />
      )}
    </>
  );
  const kinds: Record<string, string> = { "+": "added", "-": "removed", "@": "quiet" };
  return (
    <Card title="History" live={versions}>
      <Table
        rows={versions.data?.items}
        empty=""
        columns={[
          ["Version", (it) => `v${it.version}`],
          ["Time", (it) => format.time(it.time)],
          ["By", (it) => it.author],
          ["How", (it) => it.summary, "wide"],
          ["", actions, "actions"],
        ]}
      />
      <Pager {...versions} />
      {shown && (
        <pre class="diff">
          {(shown.diff || "No file differs.").split("\n").map((text, index) => (
            <span key={index} class={kinds[text.charAt(0)]}>{`${text}\n`}</span>
          ))}
        </pre>
      )}
    </Card>
  );
}
