// The Players view: who is on, what they have said and reported, and what a moderator can do about it.

import { useState } from "preact/hooks";
import { Action } from "../actions";
import * as format from "../format";
import { usePages, useSettled } from "../live";
import { Badge, Bar, Card, EntityLink, Search, Tabs } from "../parts";
import type { Linked, Player } from "../resources";
import type { ViewProps } from "../route";
import { Pager, Table } from "../table";
import { Records } from "./records";

const FILTERS = { Online: "online", "Names to approve": "unapproved", Banned: "banned", All: "all" };
type Filter = keyof typeof FILTERS;

/** The forms that each tab puts beside a player. */
const OFFERED: Record<Filter, string[]> = {
  Online: ["mute", "unmute", "kick", "ban"],
  "Names to approve": ["approve_name", "reject_name"],
  Banned: ["unban"],
  All: ["mute", "unmute", "ban", "unban", "set_role", "forget_password"],
};

export function Players({ root }: ViewProps) {
  const [filter, setFilter] = useState<Filter>("Online");
  const [text, setText] = useState("");
  const search = encodeURIComponent(useSettled(text));
  const players = usePages<Player>(`${root.links.accounts}?limit=15&filter=${FILTERS[filter]}&search=${search}`, 2);
  const name = (it: Player & Linked) => (
    <>
      <bdi>{it.links.avatar && it.avatar !== null ? <EntityLink id={it.avatar} name={it.name} /> : it.name}</bdi>{" "}
      {it.role !== "player" && <Badge kind="good">{it.role}</Badge>} {it.guest && <Badge>guest</Badge>}{" "}
      {it.muted && <Badge kind="warn">muted</Badge>} {it.banned && <Badge kind="bad">banned</Badge>}
    </>
  );
  const actions = (it: Player & Linked) =>
    it.forms
      .filter((form) => OFFERED[filter].includes(form.name))
      .map((form) => <Action key={form.name} form={form} subject={it.name} present={{ role: it.role }} />);
  return (
    <div class="stack">
      <Card
        title="Players"
        live={players}
        tools={<Tabs names={Object.keys(FILTERS) as Filter[]} chosen={filter} choose={setFilter} />}
      >
        <Search label="Name" text={text} set={setText} />
        <Table
          rows={players.data?.items}
          id={(it) => it.name}
          empty="Nobody."
          columns={[
            ["Name", name, "wide"],
            ["Latency", (it) => it.connection && `${format.number(it.connection.round_trip_ms, 0)} ms`, "number"],
            ["Sent to", (it) => it.connection && format.bytes(it.connection.sent_bytes), "number"],
            ["Heard from", (it) => it.connection && format.bytes(it.connection.received_bytes), "number"],
            [
              "Trust",
              (it) => (
                <>
                  <Bar share={it.trust} /> {`${format.number(it.trust * 100, 0)}%`}
                </>
              ),
            ],
            ["", actions, "actions"],
          ]}
        />
        <Pager {...players} />
      </Card>
      <div class="two logs">
        <Records title="Reports" href={root.links.reports} headings={["By", "About", "Reason"]} closable />
        <Records title="Chat" href={root.links.chat} headings={["By", "Channel", "Line"]} />
      </div>
    </div>
  );
}
