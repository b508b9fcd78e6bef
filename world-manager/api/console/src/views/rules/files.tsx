// Finding a file by its classes or its path, and making, renaming and deleting one.

import { useState } from "preact/hooks";
import { ask } from "../../dialog";
import * as format from "../../format";
import { useAll } from "../../live";
import { notify } from "../../notices";
import { Badge, Button, Card, Tabs } from "../../parts";
import type { Class, Root, Values } from "../../resources";
import { routeTo } from "../../route";
import { fieldOf } from "../../values";
import { drafts } from "./drafts";

function askForPath(title: string, start: string, note: string, take: (path: string) => void): void {
  const confirm = (values: Values) => {
    const path = String(values.path).trim();
    take(path);
    location.assign(routeTo("rules", path));
  };
  ask({ title, note, fields: [fieldOf("path", "string", { required: true, default: start })], confirm });
}

function create(path: string): void {
  if (drafts.text(path) === null && !drafts.draft(path)) drafts.edit(path, "");
  else notify(`There is already a file ${path}, so it has been opened as it is.`, "warn");
}

export function FileActions({ path }: { path: string }) {
  const rename = () =>
    askForPath(`Rename ${path}`, path, "Mend what refers to it, and then press Apply.", (to) => {
      if (drafts.text(to) !== null) throw new Error(`There is already a file ${to}.`);
      drafts.rename(path, to);
    });
  const remove = () => {
    const isLive = drafts.live(path) !== null;
    ask({
      title: `Delete ${path}`,
      note: isLive ? "It goes when you press Apply. Earlier versions keep it." : "It has never been applied.",
      fields: [],
      confirm: () => (isLive ? drafts.edit(path, null) : drafts.discard(path)),
    });
  };
  const isThere = drafts.text(path) !== null && !drafts.isSending;
  return (
    <>
      <Button onClick={isThere ? rename : undefined}>Rename</Button>
      <Button kind="grave" onClick={isThere ? remove : undefined}>
        Delete
      </Button>
    </>
  );
}

export function Sidebar({ root, path }: { root: Root; path: string }) {
  const [tab, setTab] = useState<"Classes" | "Files">("Classes");
  const classes = useAll<Class>(root.links.classes, 10).data?.items ?? [];
  const make = () => askForPath("New file", "rules/new.lua", "It is made when you press Apply.", create);
  return (
    <Card
      title={<Tabs names={["Classes", "Files"]} chosen={tab} choose={setTab} />}
      tools={<Button onClick={drafts.isLoaded ? make : undefined}>New file</Button>}
    >
      {tab === "Classes" ? (
        <ClassTree classes={classes} parent={null} />
      ) : (
        <ul class="list">
          {drafts.paths().map((it) => (
            <li key={it}>
              <a href={routeTo("rules", it)} aria-current={it === path}>
                <span>{it}</span> <DraftBadge path={it} />
              </a>
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}

function DraftBadge({ path }: { path: string }) {
  const draft = drafts.draft(path);
  if (!draft) return null;
  if (drafts.conflicts().includes(path)) return <Badge kind="bad">conflict</Badge>;
  return <Badge kind="warn">{draft.text === null ? "deleted" : draft.original === null ? "new" : "edited"}</Badge>;
}

function ClassTree({ classes, parent }: { classes: Class[]; parent: string | null }) {
  const isOwn = (of: Class) => drafts.live(of.file) !== null;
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
          <ClassTree classes={classes} parent={of.name} />
        </li>
      ))}
    </ul>
  );
}
