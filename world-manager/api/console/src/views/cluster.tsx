// The Cluster view: nodes, how long their ticks and commits take, backups and the audit log.

import { useRef } from "preact/hooks";
import { Action } from "../actions";
import { download, formOf } from "../api";
import { Chart, record } from "../chart";
import * as format from "../format";
import { type Health, loadHealth, sequel } from "../health";
import { useLive } from "../live";
import { attempt } from "../notices";
import { Badge, Bar, Button, Card } from "../parts";
import type { Linked, Node, Timing } from "../resources";
import type { ViewProps } from "../route";
import { Table } from "../table";
import { Records } from "./records";

const TICK_MS = 1000 / 60;
const NODES_DRAWN = 8;

/** The mean since the last reading, or since the node started. */
function meanMs(now: Timing, before: Timing = { count: 0, seconds: 0 }): number | null {
  return now.count > before.count ? (1000 * (now.seconds - before.seconds)) / (now.count - before.count) : null;
}

function State({ node, isKnown }: { node: Node; isKnown: boolean }) {
  if (!isKnown) return <Badge>unknown</Badge>;
  if (!node.answering) return <Badge kind="bad">not answering</Badge>;
  if (!node.ready) return <Badge kind="bad">not ready</Badge>;
  if (node.draining) return <Badge kind="warn">{node.zones + node.bodies > 0 ? "draining" : "drained"}</Badge>;
  if (node.queued > 0) return <Badge kind="warn">full</Badge>;
  return node.overloaded ? <Badge kind="bad">overloaded</Badge> : <Badge kind="good">serving</Badge>;
}

export function DrainActions({ node }: { node: Node & Linked }) {
  return (
    <>
      <Action form={formOf(node, "drain")} subject={node.name} />
      <Action form={formOf(node, "undrain")} subject={node.name} />
    </>
  );
}

function LostNodes({ nodes, lost }: Health) {
  return (
    <Card title="Lost processes">
      <Table
        rows={lost}
        empty=""
        columns={[
          ["Node", (it) => it.name],
          ["Process", (it) => it.pid],
          ["Lost", (it) => format.ago(it.seconds_ago)],
          ["Since then", (it) => sequel(it, nodes), "wide"],
        ]}
      />
    </Card>
  );
}

function holdings(node: Node): string {
  const counts = {
    zone: node.zones,
    body: node.bodies,
    "awake body": node.awake,
    player: node.players,
    "queued player": node.queued,
    creature: node.creatures,
    "script error": node.script_errors,
  };
  const held = Object.entries(counts).filter(([, count]) => count > 0);
  return held.map(([noun, count]) => format.count(count, noun)).join(", ");
}

export function Cluster({ root }: ViewProps) {
  const last = useRef<Node[]>([]);
  const live = useLive(root.links.nodes, 1, async () => {
    const health = await loadHealth(root);
    const nodes = health.nodes.map((node) => {
      const before = last.current.find((it) => it.name === node.name && it.pid === node.pid);
      const tickMs = meanMs(node.ticks, before?.ticks) ?? 0;
      record(`tick ${node.name}`, node.answering ? tickMs : null);
      if (node.role === "conceptual") record("commit", meanMs(node.commits, before?.commits));
      return { ...node, tickMs };
    });
    last.current = nodes;
    return { ...health, nodes };
  });
  const backup = formOf(root, "back_up");
  const backUp =
    backup && (() => attempt(download("world.backup", backup.method, backup.href), "The backup has been made"));
  const drawn = live.data?.nodes.slice(0, NODES_DRAWN) ?? [];
  return (
    <div class="stack">
      <Card
        title="Nodes"
        live={live}
        tools={
          backUp && (
            <Button once kind="primary" onClick={backUp}>
              Back up
            </Button>
          )
        }
      >
        <Table
          rows={live.data?.nodes}
          id={(it) => `${it.name} ${it.pid}`}
          empty=""
          columns={[
            ["Node", (it) => it.name],
            ["State", (it) => <State node={it} isKnown={!live.problem} />],
            [
              "Tick",
              (it) =>
                it.answering &&
                !live.problem && (
                  <>
                    <Bar share={it.tickMs / TICK_MS} /> {it.tickMs.toFixed(2)} ms
                  </>
                ),
            ],
            ["Load", (it) => it.answering && !live.problem && `${Math.round(100 * it.load)}%`, "number"],
            ["Has", holdings, "wide"],
            ["Process", (it) => it.pid, "number"],
            ["", (it) => <DrainActions node={it} />, "actions"],
          ]}
        />
      </Card>
      {live.data && !live.problem && live.data.lost.length > 0 && <LostNodes {...live.data} />}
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
