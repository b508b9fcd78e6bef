// The Inspector view: find an entity, and see its three representatives side by side.

import { useState } from "preact/hooks";
import { Action } from "../actions";
import { formOf, submit } from "../api";
import * as format from "../format";
import { Input } from "../input";
import { useAll, useLive, usePages, useSettled } from "../live";
import { attempt } from "../notices";
import { Badge, Button, Card, EntityLink, Facts, Revealed, Search } from "../parts";
import type { Class, Entity, EntityLine, Json, Type, Values } from "../resources";
import { routeTo, type ViewProps } from "../route";
import { Pager, Table } from "../table";
import { fieldOf } from "../values";
import { Thoughts, Transactions } from "./tracing";

export const SEARCH_LABEL = "Name, label, type, class or #id";

export function EntityName({ id, name, label, type }: EntityLine) {
  return (
    <>
      <span>
        <bdi>{name ?? label ?? `#${id}`}</bdi> {name && label && <small>{label}</small>}
      </span>{" "}
      <small>{type}</small>
    </>
  );
}

/** A box that is not ticked says nothing, so that a thing on the ground stays there when it is only turned. */
function placeOf(form: Values): Values {
  const values = Object.fromEntries(Object.entries(form).filter(([, value]) => value !== false));
  if (Object.keys(values).length === 0) throw new Error("Say where it is to go, or which way it is to face.");
  return values;
}

export function Inspector({ root, route: [id] }: ViewProps) {
  const [text, setText] = useState("");
  const found = usePages<EntityLine>(
    `${root.links.entities}?limit=50&search=${encodeURIComponent(useSettled(text))}`,
    3,
  );
  const types = useAll<Type>(root.links.types, 10).data?.items.map((type) => type.name) ?? [];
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
        tools={
          <Action
            form={form && { ...form, fields }}
            note="With no position, it appears at the spawn point."
            shape={shape}
            then={show}
          />
        }
      >
        <Search label={SEARCH_LABEL} text={text} set={setText} />
        <ul class="list">
          {found.data?.items.map((it) => (
            <li key={it.id}>
              <a href={routeTo("inspector", it.id)} aria-current={String(it.id) === id}>
                <EntityName {...it} />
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
  const write = async (field: string, value: Json) => writing && submit(writing, { [field]: value });
  const actor = fieldOf("actor", "entity", { required: true, default: entity.id });
  const place: Values | null = body ?? (detail.entity.position && { position: detail.entity.position });
  return (
    <Revealed>
      <div class="stack">
        <Card
          title={
            <>
              <bdi>{name}</bdi>{" "}
              <small>
                {detail.entity.type} #{entity.id} in {detail.entity.world}
              </small>
            </>
          }
          live={live}
          tools={
            <>
              <Action
                form={formOf(entity, "move")}
                subject={name}
                note={`${place ? `It is at ${format.value(place.position)}. ` : ""}A world alone sends it to that world's spawn point.`}
                shape={placeOf}
              />
              <Action form={formOf(entity, "destroy")} subject={name} />
            </>
          }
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
            {detail.team !== null && (
              <p>
                Team: <bdi>{detail.team}</bdi>
              </p>
            )}
            <Facts
              facts={(of?.fields ?? []).map((field) => [
                field.name,
                <>
                  <Input
                    field={{ ...field, required: field.default !== null && field.type !== "string" }}
                    value={detail.fields[field.name]}
                    set={(value) => write(field.name, value)}
                  />
                  {detail.written.includes(field.name) && (
                    <Button kind="link" onClick={() => attempt(write(field.name, null))}>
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
    </Revealed>
  );
}
