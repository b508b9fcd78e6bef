// What is wrong with the world's processes, which every view shows at its top.

import { getAll } from "./api";
import * as format from "./format";
import { type Live, useLive } from "./live";
import { Banner } from "./parts";
import type { Linked, LostNode, Node, Root } from "./resources";

/** How long a lost process is mentioned on every view. The Cluster view lists it for longer. */
const MENTIONED_SECONDS = 60;

export interface Health {
  nodes: (Node & Linked)[];
  /** Newest first. */
  lost: LostNode[];
}

/** A manager cannot report its own end, so the page notes each that it has seen replaced. */
const lostManagers: (Node & { noticed: number })[] = [];
let manager: Node | undefined;

export async function loadHealth(root: Root): Promise<Health> {
  const { nodes: nodesHref = "", lost_nodes: lostHref } = root.links;
  const nodes = (await getAll<Node>(nodesHref)).items;
  const reported = lostHref ? (await getAll<LostNode>(lostHref)).items : [];
  const present = nodes.find((node) => node.role === "manager");
  if (manager && manager.pid !== present?.pid) lostManagers.push({ ...manager, noticed: Date.now() });
  manager = present;
  const noticed = lostManagers.map(({ name, role, pid, noticed }) => {
    return { name, role, pid, drained: false, seconds_ago: (Date.now() - noticed) / 1000 };
  });
  return { nodes, lost: [...reported, ...noticed].sort((a, b) => a.seconds_ago - b.seconds_ago) };
}

/** What has become of a lost process. */
export function sequel(lost: LostNode, nodes: Node[]): string {
  const successor = nodes.find((node) => node.name === lost.name);
  if (!successor) return lost.drained ? "It had been drained." : "It has not come back.";
  return successor.pid === lost.pid ? "It has come back." : `Process ${successor.pid} has replaced it.`;
}

function troubles({ nodes, lost }: Health): string[] {
  const recent = lost.filter((it) => !it.drained && it.seconds_ago < MENTIONED_SECONDS);
  const latest = recent.filter((it, index) => recent.findIndex((other) => other.name === it.name) === index);
  return [
    ...nodes.filter((node) => node.role === "manager" && !node.ready).map(() => "The world is not ready."),
    ...nodes.filter((node) => !node.answering).map((node) => `${node.name} is not answering.`),
    ...latest.map((it) => `${it.name} was lost ${format.ago(it.seconds_ago)}. ${sequel(it, nodes)}`),
  ];
}

export function HealthBanner({ root: { data: root, problem } }: { root: Live<Root> }) {
  const health = useLive(root?.links.nodes, 3, () => loadHealth(root as Root)).data;
  if (problem) {
    return (
      <Banner tone="bad">
        {format.sentence(problem.message)} {root && "What you see may be out of date."} The page keeps trying.
      </Banner>
    );
  }
  const found = health ? troubles(health) : [];
  return found.length > 0 ? <Banner tone="warn">{found.join(" ")}</Banner> : null;
}
