// The Debug view: a Lua prompt, errors, what handlers cost, the log, and one entity's trace.

import { useState } from "preact/hooks";
import { formOf } from "../api";
import * as format from "../format";
import { type Live, useLive, useSettled } from "../live";
import { Badge, Bar, Card, Revealed, Search } from "../parts";
import type { Entity, EntityLine, Fault, List } from "../resources";
import { routeTo, type ViewProps } from "../route";
import { Table } from "../table";
import { EntityName, SEARCH_LABEL } from "./inspector";
import { Prompt } from "./prompt";
import { Locals, Stepper, Thoughts, Transactions } from "./tracing";

export function Debug({ root, route: [id, transaction] }: ViewProps) {
  const chosen = useLive<Entity>(id ? `${root.links.entities}/${encodeURIComponent(id)}` : undefined, 1);
  const entity = chosen.data;
  const errors = useLive<List<Fault>>(`${root.links.errors}?limit=20`, 2);
  type Handler = { handler: string; calls: number; total_ms: number; max_ms: number };
  const handlers = useLive<List<Handler>>(`${root.links.handlers}?limit=12`, 2).data?.items;
  const log = useLive<List<{ time: number; error: boolean; text: string }>>(`${root.links.log}?limit=15`, 2).data
    ?.items;
  return (
    <div class="stack">
      {transaction && (
        <Revealed key={transaction}>
          <Stepper number={transaction} closed={routeTo("debug", id ?? "")} />
        </Revealed>
      )}
      <div class="two">
        <div class="stack">
          <Prompt form={formOf(root, "eval")} />
          <Chooser href={root.links.entities} chosen={chosen} />
          {entity && <Thoughts entity={entity} />}
          {entity && <Transactions key={entity.id} entity={entity} />}
          <Card title="Log">
            <Table
              rows={log}
              empty="Nothing has been logged."
              columns={[
                ["Time", (it) => format.time(it.time)],
                ["Line", (it) => <span class={it.error ? "problem" : ""}>{it.text.split("\n")[0]}</span>, "wide"],
              ]}
            />
          </Card>
        </div>
        <div class="stack">
          <Card title="Errors" live={errors}>
            {errors.data?.items.length === 0 && <p class="quiet">No handler has failed since the rules started.</p>}
            {errors.data?.items.map((fault) => (
              <Failure key={fault.handler + fault.traceback} {...fault} />
            ))}
          </Card>
          <Card title="Handlers by cost">
            <Table
              rows={handlers}
              empty="None has run."
              columns={[
                ["Handler", (it) => <code>{it.handler}</code>],
                ["", (it) => <Bar share={it.total_ms / (handlers?.[0]?.total_ms || 1)} />, "bar"],
                ["Calls", (it) => format.number(it.calls), "number"],
                ["Total ms", (it) => format.number(it.total_ms, 1), "number"],
                ["Worst ms", (it) => format.number(it.max_ms, 1), "number"],
              ]}
            />
          </Card>
        </div>
      </div>
    </div>
  );
}

function Failure({ handler, message, traceback, locals, count, last }: Fault) {
  const [, file, line] = message.match(/^([^:\s]+):(\d+):/) ?? [];
  return (
    <details>
      <summary>
        <Badge kind="bad">× {format.number(count)}</Badge> <code>{handler}</code> <small>{format.time(last)}</small>
        <p class="problem">{message}</p>
      </summary>
      <pre>{traceback}</pre>
      <Locals locals={locals} />
      {file && line && <a href={routeTo("rules", file, line)}>Open {file}</a>}
    </details>
  );
}

function Chooser({ href, chosen }: { href?: string; chosen: Live<Entity> }) {
  const [text, setText] = useState("");
  const wanted = useSettled(text);
  const found = useLive<List<EntityLine>>(
    wanted ? `${href}?limit=6&search=${encodeURIComponent(wanted)}` : undefined,
    3,
  );
  const { name, type, id } = chosen.data?.detail.entity ?? {};
  return (
    <Card
      title={
        <>
          Trace an entity <small>{chosen.data && (name ?? `${type} #${id}`)}</small>
        </>
      }
      live={wanted ? found : chosen}
    >
      <Search label={SEARCH_LABEL} text={text} set={setText} />
      <ul class="list">
        {found.data?.items.map((it) => (
          <li key={it.id}>
            <a href={routeTo("debug", it.id)} onClick={() => setText("")}>
              <EntityName {...it} />
            </a>
          </li>
        ))}
      </ul>
      {found.data?.items.length === 0 && <p class="quiet">Nothing matches.</p>}
    </Card>
  );
}
