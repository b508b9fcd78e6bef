// What one entity has been doing: its transactions, one of them line by line, and a creature's thoughts.

import { useState } from "preact/hooks";
import { Action } from "../actions";
import { formOf } from "../api";
import { Editor } from "../editor";
import * as format from "../format";
import { useLive } from "../live";
import { Badge, Bar, Button, Card, EntityLink, Facts } from "../parts";
import type { Entity, Local, Mind, Recording, Transaction } from "../resources";
import { routeTo } from "../route";
import { Table } from "../table";

export function Locals({ locals }: { locals: Local[] }) {
  return <Facts facts={locals.map(({ name, value }) => [name, <code key={name}>{value}</code>])} />;
}

export function Transactions({ entity }: { entity: Entity }) {
  const { traced, transactions } = entity.detail;
  const [paused, pause] = useState<Transaction[]>();
  const form = formOf(entity, "trace");
  return (
    <Card
      title="Recent transactions"
      tools={
        <>
          <Button onClick={() => pause(paused ? undefined : transactions)}>{paused ? "Follow" : "Pause list"}</Button>
          <Action form={form && { ...form, title: traced ? "Stop tracing" : "Trace" }} />
        </>
      }
    >
      {traced && <p class="quiet">Its transactions are being kept, and recorded line by line.</p>}
      <div class="tall">
        <Table
          rows={paused ?? transactions}
          id={(it) => it.number}
          empty="There has been none lately."
          columns={[
            ["Time", (it) => format.time(it.time)],
            ["Handler", (it) => <code>{it.handler}</code>],
            [
              "Outcome",
              (it) =>
                it.failure === null ? <Badge kind="good">done</Badge> : <span class="problem">{it.failure}</span>,
              "wide",
            ],
            ["", (it) => it.recorded && <a href={routeTo("debug", entity.id, it.number)}>Step through</a>, "actions"],
          ]}
        />
      </div>
    </Card>
  );
}

/** The recording is fetched once, so it stays after the server has dropped it for newer ones. */
export function Stepper({ number, closed }: { number: string; closed: string }) {
  const live = useLive<Recording>(`/api/transactions/${encodeURIComponent(number)}`, "once");
  const [index, setIndex] = useState(0);
  if (!live.data) return <Card title="Transaction" live={live} />;
  const { transaction, steps, files, effects, cut_short } = live.data;
  const step = steps[index];
  const source = files.find((file) => file.path === step?.file);
  const goTo = (to: number) => (steps[to] ? () => setIndex(to) : undefined);
  const over = steps.findIndex((it, place) => place > index && it.depth <= (step?.depth ?? 0));
  const tools = (
    <>
      <Button onClick={goTo(index - 1)}>Back</Button>
      <Button kind="primary" onClick={goTo(index + 1)}>
        Step
      </Button>
      <Button onClick={goTo(over)}>Over</Button>
      <Button onClick={() => location.assign(closed)}>Close</Button>
    </>
  );
  return (
    <Card
      title={
        <>
          {transaction.handler} <small>at {format.time(transaction.time)}</small>
        </>
      }
      tools={tools}
    >
      {step && (
        <>
          <input
            type="range"
            aria-label="Step"
            max={steps.length - 1}
            value={index}
            onInput={(event) => setIndex(event.currentTarget.valueAsNumber)}
          />
          <p class="quiet">
            Step {index + 1} of {steps.length}
            {cut_short && ", after which the recording stops"}: {step.file}:{step.line}
          </p>
        </>
      )}
      <div class="split side-right stepper">
        {step && source ? (
          <Editor path={step.file} text={source.text} line={step.line} />
        ) : (
          <p class="quiet">{step ? "This line is in none of the game's files." : "It ran none of the game's Lua."}</p>
        )}
        <div>
          <h3>Locals</h3>
          <Locals locals={step?.locals ?? []} />
          <h3>Effects</h3>
          {transaction.failure !== null && <p class="problem">Undone: {transaction.failure}</p>}
          <ul>
            {effects.map((effect) => (
              <li key={effect}>{effect}</li>
            ))}
          </ul>
        </div>
      </div>
    </Card>
  );
}

export function Thoughts({ entity }: { entity: Entity }) {
  const live = useLive<Mind>(entity.links.mind, 1);
  if (!entity.links.mind) return null;
  const mind = live.data;
  const queue = mind?.queue.map((it) => `${it.verb} #${it.entity}`).join(", then ");
  return (
    <Card
      title={
        <>
          Brain <small>{mind?.brain}</small>
        </>
      }
      live={live}
      tools={mind?.state && <Badge>{mind.state}</Badge>}
    >
      {queue && <p>It means to {queue}.</p>}
      <Table
        rows={mind?.options ?? []}
        empty="It has weighed no options."
        columns={[
          ["Verb", (it) => <code>{it.verb}</code>],
          ["Of", (it) => <EntityLink id={it.entity} name={it.type} />],
          ["Metres", (it) => format.number(it.distance, 1), "number"],
          ["Score", (it) => format.number(it.score, 1), "number"],
          ["", (it) => <Bar share={it.score / (mind?.options[0]?.score || 1)} />, "bar"],
        ]}
      />
    </Card>
  );
}
