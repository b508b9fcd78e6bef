// The Debug view: a Lua prompt, errors, what handlers cost, the log, and one entity's trace.

import { useEffect, useRef, useState } from "preact/hooks";
import { formOf, routeTo, submit, useLive, useSettled } from "../api";
import * as format from "../format";
import type { ViewProps } from "../main";
import { Badge, Bar, Card, Search, Table } from "../parts";
import type { Entity, EntityLine, Fault, Form, Json, List } from "../resources";
import { Locals, Stepper, Thoughts, Transactions } from "./tracing";

interface Exchange {
  lua: string;
  reply: string;
  failed: boolean;
}

const EXCHANGES_KEPT = 100;
let transcript: Exchange[] = [];

export function Debug({ root, route: [id, transaction] }: ViewProps) {
  const entity = useLive<Entity>(id ? `${root.links.entities}/${encodeURIComponent(id)}` : undefined, 1).data;
  const errors = useLive<List<Fault>>(`${root.links.errors}?limit=20`, 2);
  type Handler = { handler: string; calls: number; total_ms: number; max_ms: number };
  const handlers = useLive<List<Handler>>(`${root.links.handlers}?limit=12`, 2).data?.items;
  const log = useLive<List<{ time: number; error: boolean; text: string }>>(`${root.links.log}?limit=15`, 2).data
    ?.items;
  return (
    <div class="stack">
      {transaction && <Stepper key={transaction} number={transaction} />}
      <div class="two">
        <div class="stack">
          <Prompt form={formOf(root, "eval")} />
          <Chooser href={root.links.entities} chosen={entity} />
          {entity && <Thoughts entity={entity} />}
          {entity && <Transactions entity={entity} />}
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
                ["", (it) => <Bar share={it.total_ms / (handlers?.[0]?.total_ms || 1)} />, "wide"],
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

function Chooser({ href, chosen }: { href?: string; chosen?: Entity }) {
  const [text, setText] = useState("");
  const wanted = useSettled(text);
  const found = useLive<List<EntityLine>>(
    wanted ? `${href}?limit=6&search=${encodeURIComponent(wanted)}` : undefined,
    0,
  );
  const { name, type, id } = chosen?.detail.entity ?? {};
  return (
    <Card
      title={
        <>
          Trace an entity <small>{chosen && (name ?? `${type} #${id}`)}</small>
        </>
      }
      live={found}
    >
      <Search label="Name, type or #id" text={text} set={setText} />
      <ul class="list">
        {found.data?.items.map((it) => (
          <li key={it.id}>
            <a href={routeTo("debug", it.id)} onClick={() => setText("")}>
              <span>{it.name ?? `#${it.id}`}</span> <small>{it.type}</small>
            </a>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function Prompt({ form }: { form?: Form }) {
  const [exchanges, setExchanges] = useState(transcript);
  const [lua, setLua] = useState("");
  const recalled = useRef(0);
  const screen = useRef<HTMLPreElement>(null);
  useEffect(() => {
    transcript = exchanges;
    screen.current?.scrollTo(0, screen.current.scrollHeight);
  }, [exchanges]);
  const run = async () => {
    if (!form || !lua.trim()) return;
    setLua("");
    recalled.current = 0;
    const outcome = await submit<{ value: Json; printed: string[] }>(form, { lua }).then(
      ({ value, printed }) => ({
        reply: [...printed, JSON.stringify(value ?? "nil").replace(/^"nil"$/, "nil")].join("\n"),
        failed: false,
      }),
      (problem: Error) => ({ reply: problem.message, failed: true }),
    );
    setExchanges((earlier) => [...earlier.slice(1 - EXCHANGES_KEPT), { lua, ...outcome }]);
  };
  const press = (event: KeyboardEvent) => {
    const steps = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (event.key === "Enter" && !event.shiftKey) {
      event.preventDefault();
      run();
    } else if (steps && !lua.includes("\n")) {
      recalled.current = Math.min(Math.max(recalled.current + steps, 0), exchanges.length);
      setLua(exchanges[exchanges.length - recalled.current]?.lua ?? "");
    }
  };
  return (
    <Card title="Lua" tools={<small>Each entry is one transaction in the live world.</small>}>
      <pre class="transcript" ref={screen}>
        {exchanges.map(({ lua, reply, failed }, index) => (
          <span key={index}>
            <span class="quiet">{`> ${lua}\n`}</span>
            <span class={failed ? "problem" : ""}>{`${reply}\n`}</span>
          </span>
        ))}
      </pre>
      <textarea
        aria-label="Lua"
        rows={2}
        placeholder="#dee.players()   Enter runs it; Shift+Enter adds a line"
        spellcheck={false}
        value={lua}
        onInput={(event) => setLua(event.currentTarget.value)}
        onKeyDown={press}
      />
    </Card>
  );
}
