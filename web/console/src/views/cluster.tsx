// The Cluster view: nodes, how long their ticks and commits take, backups and the audit log.

import { useRef } from "preact/hooks";
import { download, formOf, getAll, useLive } from "../api";
import { Chart, record } from "../chart";
import * as format from "../format";
import { Action } from "../forms";
import type { ViewProps } from "../main";
import { attempt, Badge, Bar, Button, Card, Table } from "../parts";
import type { Node, Timing } from "../resources";
import { Records } from "./players";

const TICK_MS = 1000 / 60;
const NODES_DRAWN = 8;

/** The mean since the last reading, or since the node started. */
function meanMs(now: Timing, before: Timing = { count: 0, seconds: 0 }): number | null {
  return now.count > before.count ? (1000 * (now.seconds - before.seconds)) / (now.count - before.count) : null;
}

function State({ ready, draining, overloaded }: Node) {
  if (!ready) return <Badge kind="bad">not ready</Badge>;
  if (overloaded) return <Badge kind="bad">overloaded</Badge>;
  return draining ? <Badge kind="warn">drained</Badge> : <Badge kind="good">serving</Badge>;
}

function holdings(node: Node): string {
  const counts = {
    zones: node.zones,
    bodies: node.bodies,
    awake: node.awake,
    players: node.players,
    creatures: node.creatures,
    "script errors": node.script_errors,
  };
  return Object.entries(counts)
    .filter(([, count]) => count > 0)
    .map(([what, count]) => `${format.number(count)} ${what}`)
    .join(", ");
}

export function Cluster({ root }: ViewProps) {
  const last = useRef<Node[]>([]);
  const live = useLive(root.links.nodes, 1, async (href) => {
    const nodes = (await getAll<Node>(href)).items.map((node) => {
      const before = last.current.find((it) => it.name === node.name && it.pid === node.pid);
      const tickMs = meanMs(node.ticks, before?.ticks) ?? 0;
      record(`tick ${node.name}`, tickMs);
      if (node.role === "conceptual") record("commit", meanMs(node.commits, before?.commits));
      return { ...node, tickMs };
    });
    last.current = nodes;
    return nodes;
  });
  const backup = formOf(root, "back_up");
  const backUp =
    backup && (() => attempt(download("world.backup", backup.method, backup.href), "The backup has been made"));
  const drawn = live.data?.slice(0, NODES_DRAWN) ?? [];
  return (
    <div class="stack">
      <Card
        title="Nodes"
        live={live}
        tools={
          backUp && (
            <Button kind="primary" onClick={backUp}>
              Back up
            </Button>
          )
        }
      >
        <Table
          rows={live.data}
          empty=""
          columns={[
            ["Node", (it) => it.name],
            ["State", (it) => <State {...it} />],
            [
              "Tick",
              (it) => (
                <>
                  <Bar share={it.tickMs / TICK_MS} /> {it.tickMs.toFixed(2)} ms
                </>
              ),
            ],
            ["Has", holdings, "wide"],
            ["Process", (it) => it.pid, "number"],
            ["", (it) => <Action form={formOf(it, "drain")} subject={it.name} />, "actions"],
          ]}
        />
      </Card>
      <div class="two">
        <Card
          title={
            <>
              Tick time <small>ms of the 16.7 that a tick has</small>
            </>
          }
        >
          <Chart label="Tick times" lines={drawn.map((node) => [node.name, `tick ${node.name}`])} />
        </Card>
        <Card
          title={
            <>
              Commit latency <small>ms</small>
            </>
          }
        >
          <Chart label="Commit latency" lines={[["mean", "commit"]]} />
        </Card>
      </div>
      <Records title="Audit log" href={root.links.audit} headings={["By", "On", "Action"]} />
    </div>
  );
}
