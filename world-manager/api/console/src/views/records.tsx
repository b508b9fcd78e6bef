// One of the staff's logs: reports, chat or privileged actions.

import { useState } from "preact/hooks";
import { Action } from "../actions";
import { download } from "../api";
import * as format from "../format";
import { usePages, useSettled } from "../live";
import { attempt } from "../notices";
import { Badge, Button, Card, Search, Tabs } from "../parts";
import type { Linked, LogRecord } from "../resources";
import { type Column, Pager, Table } from "../table";

interface RecordsProps {
  title: string;
  href?: string;
  /** For who wrote a record, its subject and its text. */
  headings: [string, string, string];
  /** Whether its records are open until someone closes them. */
  closable?: boolean;
}

function actions(record: LogRecord & Linked) {
  return (
    <>
      {record.closed_by && (
        <Badge>
          closed by <bdi>{record.closed_by}</bdi>
        </Badge>
      )}
      {record.forms.map((form) => (
        <Action key={form.name} form={form} subject={`the report of ${record.subject}`} />
      ))}
    </>
  );
}

export function Records({ title, href, headings, closable }: RecordsProps) {
  const [tab, setTab] = useState<"Open" | "Closed">("Open");
  const [text, setText] = useState("");
  const search = useSettled(text).trim();
  const query = new URLSearchParams({ limit: "12", search, ...(closable && { closed: String(tab === "Closed") }) });
  const records = usePages<LogRecord>(href && `${href}?${query}`, 3);
  const sheet = records.data?.links.csv;
  if (!href) return null;
  const columns: Column<LogRecord & Linked>[] = [
    ["Time", (it) => format.time(it.time)],
    [headings[0], (it) => <bdi>{it.by}</bdi>],
    [headings[1], (it) => <bdi>{it.subject}</bdi>, "words"],
    [headings[2], (it) => <bdi>{it.text}</bdi>, "wide"],
  ];
  const tools = (
    <>
      {closable && <Tabs names={["Open", "Closed"]} chosen={tab} choose={setTab} />}
      {sheet && <Button onClick={() => attempt(download("chat.csv", "GET", sheet))}>Export</Button>}
    </>
  );
  return (
    <Card title={title} live={records} tools={tools}>
      <Search label={`Search the ${title.toLowerCase()}`} text={text} set={setText} />
      <Table
        rows={records.data?.items}
        id={(it) => it.number}
        empty={search ? "Nothing matches." : "There is nothing here."}
        columns={closable ? [...columns, ["", actions, "actions"]] : columns}
      />
      <Pager {...records} />
    </Card>
  );
}
