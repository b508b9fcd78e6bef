// The Inspector view: find an entity, and see its three representatives side by side.

import { useState } from "preact/hooks";
import { formOf, routeTo, submit, useAll, useLive, usePages, useSettled } from "../api";
import * as format from "../format";
import { Action, fieldOf, Input } from "../forms";
import type { ViewProps } from "../main";
import { attempt, Badge, Button, Card, EntityLink, Facts, Pager, Search, Table } from "../parts";
import type { Class, Entity, EntityLine, Json, Type, Values } from "../resources";
import { Thoughts, Transactions } from "./tracing";

export function Inspector({ root, route: [id] }: ViewProps) {
  const [text, setText] = useState("");
  const found = usePages<EntityLine>(
    `${root.links.entities}?limit=50&search=${encodeURIComponent(useSettled(text))}`,
    3,
  );
  const types = useAll<Type>(root.links.types, 0).data?.items.map((type) => type.name) ?? [];
  const form = formOf(found.data, "spawn");
  const fields = [
    fieldOf("type", "string", { required: true, one_of: types.sort() }),
    fieldOf("name", "string"),
    fieldOf("at", "vector"),
    fieldOf("world", "string"),
  ];
  const shape = ({ at = null, world = null, ...rest }: Values) => ({ ...rest, place: { at, world } });
  const show = (entity: Entity) => location.assign(routeTo("inspector", entity.id));
  return (
    <div class="split side-left">
      <Card
        title="Entities"
        live={found}
        tools={<Action form={form && { ...form, fields }} shape={shape} then={show} />}
      >
        <Search label="Name, type or #id" text={text} set={setText} />
        <ul class="list">
          {found.data?.items.map((it) => (
            <li key={it.id}>
              <a href={routeTo("inspector", it.id)} aria-current={String(it.id) === id}>
                <span>{it.name ?? `#${it.id}`}</span> <small>{it.type}</small>
              </a>
            </li>
          ))}
        </ul>
        {found.data?.items.length === 0 && <p class="quiet">Nothing matches.</p>}
        <Pager {...found} />
      </Card>
      {id ? (
        <Inspection key={id} href={`${root.links.entities}/${encodeURIComponent(id)}`} />
      ) : (
        <p class="card quiet">Choose an entity here, or on the map.</p>
      )}
    </div>
  );
}

function facts(values: Values | null): [string, string][] {
  return Object.entries(values ?? {}).map(([name, value]) => [name, format.value(value)]);
}

function Inspection({ href }: { href: string }) {
  const live = useLive<Entity>(href, 1);
  const of = useLive<Class>(live.data?.links.class, 10).data;
  if (!live.data) return <Card title="Entity" live={live} />;
  const entity = live.data;
  const { detail, body } = entity;
  const name = detail.entity.name ?? `${detail.entity.type} #${entity.id}`;
  const [writing, calling] = [formOf(entity, "set_fields"), formOf(entity, "call")];
  const write = (field: string, value: Json) => writing && attempt(submit(writing, { [field]: value }));
  const actor = fieldOf("actor", "entity", { required: true, default: entity.id });
  const place: Values | null = body ?? (detail.entity.position && { position: detail.entity.position });
  return (
    <div class="stack">
      <Card
        title={
          <>
            {name}{" "}
            <small>
              {detail.entity.type} #{entity.id} in {detail.entity.world}
            </small>
          </>
        }
        live={live}
        tools={["move", "destroy"].map((it) => <Action key={it} form={formOf(entity, it)} subject={name} />)}
      />
      <div class="three">
        <Card
          title={
            <>
              Conceptual <small>{of && <a href={routeTo("rules", of.file, of.line)}>{of.name}</a>}</small>
            </>
          }
        >
          {!detail.class && <p class="quiet">It has no class.</p>}
          <Facts
            facts={(of?.fields ?? []).map((field) => [
              field.name,
              <>
                <Input field={field} value={detail.fields[field.name]} set={(value) => write(field.name, value)} />
                {detail.written.includes(field.name) && (
                  <Button kind="link" onClick={() => write(field.name, null)}>
                    reset
                  </Button>
                )}
              </>,
            ])}
          />
          <div class="tools">
            {of?.verbs.map((verb) => (
              <Action
                key={verb.name}
                form={calling && { ...calling, title: verb.label, fields: [actor, ...verb.args] }}
                subject={name}
                shape={({ actor = null, ...args }) => ({ verb: verb.name, actor, args })}
              />
            ))}
          </div>
        </Card>
        <Card
          title="Dynamic"
          tools={body && <Badge kind={body.asleep ? undefined : "good"}>{body.asleep ? "asleep" : "awake"}</Badge>}
        >
          {detail.holder !== null && (
            <p>
              Held by <EntityLink id={detail.holder} />.
            </p>
          )}
          <Facts facts={[...facts(place).filter(([key]) => key !== "asleep"), ...facts(detail.dynamic)]} />
          {!detail.dynamic && <p class="quiet">It has no body.</p>}
        </Card>
        <Card title="Visual">
          <Facts facts={facts(detail.visual)} />
          {!detail.visual && <p class="quiet">It is not drawn.</p>}
        </Card>
      </div>
      <div class="two">
        <Card title="Timers">
          <Table
            rows={detail.timers}
            empty="It has none."
            columns={[
              ["Method", (it) => <code>{it.method}</code>, "wide"],
              ["Due", (it) => format.time(it.due)],
              ["Every", (it) => (it.every === null ? "once" : `${format.number(it.every)} s`), "number"],
            ]}
          />
        </Card>
        <Card title="Contents">
          <Table
            rows={detail.contents}
            empty="It holds nothing."
            columns={[
              ["Entity", (it) => <EntityLink {...it} />],
              ["Type", (it) => it.type, "wide"],
            ]}
          />
        </Card>
      </div>
      <Thoughts entity={entity} />
      <Transactions entity={entity} />
    </div>
  );
}
