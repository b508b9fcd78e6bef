// The Players view: who is on, what they have said and reported, and what a moderator can do about it.

import { useState } from "preact/hooks";
import { Action } from "../actions";
import { save } from "../api";
import { Modal } from "../dialog";
import * as format from "../format";
import { usePages, useSettled } from "../live";
import { Badge, Bar, Button, Card, EntityLink, Search, Tabs } from "../parts";
import type { Json, Linked, Player } from "../resources";
import type { ViewProps } from "../route";
import { Pager, Table } from "../table";
import { Records } from "./records";

const FILTERS = {
  Online: "online",
  "Names to approve": "unapproved",
  Banned: "banned",
  All: "all",
  "Personal data": "all",
};
type Filter = keyof typeof FILTERS;

/** The forms that each tab puts beside a player. */
const OFFERED: Record<Filter, string[]> = {
  Online: ["mute", "unmute", "kick", "ban"],
  "Names to approve": ["approve_name", "reject_name"],
  Banned: ["unban"],
  All: ["mute", "unmute", "ban", "unban", "set_role", "forget_password"],
  "Personal data": ["reset_password", "export", "erase"],
};

export function Players({ root }: ViewProps) {
  const [filter, setFilter] = useState<Filter>("Online");
  const [text, setText] = useState("");
  const search = encodeURIComponent(useSettled(text));
  const players = usePages<Player>(`${root.links.accounts}?limit=15&filter=${FILTERS[filter]}&search=${search}`, 2);
  const [reset, setReset] = useState<{ name: string; link: string }>();
  const afterwards = (name: string): Record<string, ((reply: never) => void) | undefined> => ({
    reset_password: ({ link }: { link: string }) => setReset({ name, link }),
    export: (data: Json) => save(`${name}.json`, new Blob([JSON.stringify(data, null, 2)])),
  });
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
      .map((form) => (
        <Action
          key={form.name}
          form={form}
          subject={it.name}
          present={{ role: it.role }}
          then={afterwards(it.name)[form.name]}
        />
      ));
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
      {reset && (
        <Modal title={`Reset link: ${reset.name}`} close={() => setReset(undefined)}>
          <p class="quiet">It sets a new password once, within a day. Send it only to the account's owner.</p>
          <div class="field">
            <input readOnly aria-label="Link" value={reset.link} onFocus={(event) => event.currentTarget.select()} />
          </div>
          <div class="tools">
            <Button onClick={() => setReset(undefined)}>Close</Button>
          </div>
        </Modal>
      )}
      <div class="two logs">
        <Records title="Reports" href={root.links.reports} headings={["By", "About", "Reason"]} closable />
        <Records title="Chat" href={root.links.chat} headings={["By", "Channel", "Line"]} />
      </div>
    </div>
  );
}
