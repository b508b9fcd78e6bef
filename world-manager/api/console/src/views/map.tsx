// The Map view: a live world from above, with zones coloured by node and by load.

import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { Action } from "../actions";
import { formOf, get } from "../api";
import * as format from "../format";
import { useAll, useLive } from "../live";
import { Badge, Bar, Button, Card, EntityLink, Facts, Select } from "../parts";
import type { Linked, List, Mark, Node, Type, World, Zone } from "../resources";
import type { ViewProps } from "../route";
import { Table } from "../table";
import { bodyAt, type Camera, draw, type Scene } from "./canvas";
import { DrainActions } from "./cluster";

const SCALES = [0.005, 80] as const;
/** A press that moves less than this many pixels is a click. */
const CLICK_PIXELS = 5;
const BUSIEST_LISTED = 5;

export function WorldMap({ root }: ViewProps) {
  const live = useAll<World>(root.links.worlds, 5);
  const worlds = live.data?.items.filter((world) => !world.template) ?? [];
  const [chosen, setName] = useState<string>();
  // It opens on the world with the busiest zone, since a game's players may all be in instances.
  const busiest = useLive<List<Zone>>(`${root.links.zones}?limit=1`, "once").data?.items;
  const name = chosen ?? (busiest?.[0]?.work ? busiest[0].world : "main");
  const world = worlds.find((it) => it.name === name) ?? worlds[0];
  const chooser = <Select label="World" names={worlds.map((it) => it.name)} chosen={world?.name} choose={setName} />;
  return world && busiest ? (
    <Survey key={world.name} root={root} world={world} chooser={chooser} />
  ) : (
    <Card title="Map" live={live} />
  );
}

function Survey({ root, world, chooser }: { root: ViewProps["root"]; world: World & Linked; chooser: preact.VNode }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const pressed = useRef<{ x: number; y: number; camera: Camera }>(null);
  const [camera, setCamera] = useState<Camera>({ x: world.spawn[0], z: world.spawn[2], scale: 160 / world.zone_size });
  const [chosen, choose] = useState<{ zone?: string; body?: number }>({});
  const types = useAll<Type>(root.links.types, 10).data;
  const cluster = useAll<Node>(root.links.nodes, 2);
  const nodes = cluster.data?.items.filter((node) => node.role === "dynamic") ?? [];
  const loaded = useAll<Zone>(world.links.zones, 2);
  const zones = loaded.data?.items ?? [];
  const chart = useLive(world.links.map, 0.4, (href) => {
    // A margin is fetched too, so that a drag does not show an empty edge.
    const [across, down] = [canvas.current?.clientWidth ?? 0, canvas.current?.clientHeight ?? 0];
    const [x, z] = [(0.65 * across) / camera.scale, (0.65 * down) / camera.scale];
    const area = `min_x=${camera.x - x}&max_x=${camera.x + x}&min_z=${camera.z - z}&max_z=${camera.z + z}`;
    return get<{ bodies: Mark[]; left_out: number }>(`${href}?${area.replaceAll("+", "%2B")}`);
  });
  const scene: Scene = {
    zoneSize: world.zone_size,
    zones,
    marks: chart.data?.bodies ?? [],
    types: useMemo(() => new Map(types?.items.map((type) => [type.name, type])), [types]),
    colorOf: (node) => format.color(nodes.findIndex((it) => it.name === node)),
    chosenZone: chosen.zone,
    chosenBody: chosen.body,
  };
  useEffect(() => {
    if (canvas.current) draw(canvas.current, camera, scene);
  });

  const under = (event: MouseEvent) => {
    const box = (event.currentTarget as HTMLElement).getBoundingClientRect();
    const [right, down] = [event.clientX - box.left - box.width / 2, event.clientY - box.top - box.height / 2];
    return [camera.x + right / camera.scale, camera.z + down / camera.scale] as const;
  };
  const zoom = (factor: number, [x, z]: readonly [number, number] = [camera.x, camera.z]) => {
    const scale = Math.min(Math.max(camera.scale * factor, SCALES[0]), SCALES[1]);
    const kept = camera.scale / scale;
    setCamera({ x: x + (camera.x - x) * kept, z: z + (camera.z - z) * kept, scale });
  };
  const drag = (event: PointerEvent) => {
    const from = pressed.current;
    if (!from) return;
    const { x, z, scale } = from.camera;
    setCamera({ x: x - (event.clientX - from.x) / scale, z: z - (event.clientY - from.y) / scale, scale });
  };
  const release = (event: PointerEvent) => {
    const from = pressed.current;
    pressed.current = null;
    if (!from || Math.hypot(event.clientX - from.x, event.clientY - from.y) > CLICK_PIXELS) return;
    const [x, z] = under(event);
    const zone = zones.find(
      (it) => it.x === Math.floor(x / world.zone_size) && it.z === Math.floor(z / world.zone_size),
    );
    choose({ zone: zone?.name, body: bodyAt(x, z, camera, scene)?.id });
  };
  const visit = (zone: Zone) => {
    setCamera({ ...camera, x: (zone.x + 0.5) * world.zone_size, z: (zone.z + 0.5) * world.zone_size });
    choose({ zone: zone.name });
  };

  const [zone, body] = [zones.find((it) => it.name === chosen.zone), scene.marks.find((it) => it.id === chosen.body)];
  return (
    <div class="split side-right">
      <div class="map">
        <canvas
          ref={canvas}
          aria-label={`Map of ${world.name}`}
          onPointerDown={(event) => {
            event.currentTarget.setPointerCapture(event.pointerId);
            pressed.current = { x: event.clientX, y: event.clientY, camera };
          }}
          onPointerMove={drag}
          onPointerUp={release}
          onWheel={(event) => {
            event.preventDefault();
            zoom(Math.exp(-event.deltaY / 500), under(event));
          }}
        />
        <div class="tools">
          {chooser}
          <Button label="Zoom in" onClick={() => zoom(1.6)}>
            +
          </Button>
          <Button label="Zoom out" onClick={() => zoom(1 / 1.6)}>
            −
          </Button>
          {!!chart.data?.left_out && <Badge kind="warn">{format.number(chart.data.left_out)} more: zoom in</Badge>}
        </div>
        <ul class="legend">
          {Object.entries({ player: "#fff", creature: "#ff8a7a", loose: "#e0b27a", scenery: "#77808f" }).map(
            ([kind, color]) => (
              <li key={kind}>
                <i style={{ background: color }} /> {kind}
              </li>
            ),
          )}
        </ul>
      </div>
      <div class="stack">
        {body && (
          <Card title={<EntityLink id={body.id} name={body.name ?? `${body.type} #${body.id}`} />}>
            <Facts
              facts={[
                ["type", body.type],
                ["position", format.value(body.position)],
                ["motion", body.asleep ? "at rest" : "awake"],
              ]}
            />
          </Card>
        )}
        <Card
          title={zone ? `Zone ${zone.name}` : "Zone"}
          live={chart}
          tools={<Action form={formOf(zone, "move")} subject={zone?.name} present={{ node: zone?.node ?? null }} />}
        >
          {zone ? (
            <Facts
              facts={[
                ["node", zone.node],
                ["work", format.number(zone.work, 1)],
              ]}
            />
          ) : (
            <p class="quiet">Choose a zone or a body on the map, and drag to look round. A brighter zone is busier.</p>
          )}
        </Card>
        <Card title="Busiest zones" live={loaded}>
          <Table
            rows={loaded.data && zones.slice(0, BUSIEST_LISTED)}
            grid
            id={(it) => it.name}
            empty="No zone is loaded."
            columns={[
              [
                "Zone",
                (it) => (
                  <Button kind="link" onClick={() => visit(it)}>
                    {it.name}
                  </Button>
                ),
              ],
              ["Load", (it) => <Bar share={it.work / (zones[0]?.work || 1)} />, "bar"],
              ["Work", (it) => format.number(it.work, 1), "number"],
            ]}
          />
        </Card>
        <Card title="Nodes" live={cluster}>
          <Table
            rows={cluster.data && nodes}
            grid
            id={(it) => `${it.name} ${it.pid}`}
            empty="None has joined."
            columns={[
              [
                "Node",
                (it) => (
                  <>
                    <i class="swatch" style={{ background: scene.colorOf(it.name) }} /> {it.name}{" "}
                    {!it.answering && <Badge kind="bad">not answering</Badge>}
                  </>
                ),
              ],
              ["Zones", (it) => it.zones, "number"],
              ["Awake", (it) => it.awake, "number"],
              ["", (it) => <DrainActions node={it} />, "actions"],
            ]}
          />
        </Card>
      </div>
    </div>
  );
}
