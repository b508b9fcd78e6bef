// Draws a world from above, and finds what is at a point of the picture. North, which is -Z, is up.

import type { Mark, Type, Zone } from "../resources";

/** The point at the picture's centre, and pixels to a metre. */
export interface Camera {
  x: number;
  z: number;
  scale: number;
}

export interface Scene {
  zoneSize: number;
  zones: Zone[];
  marks: Mark[];
  types: Map<string, Type>;
  colorOf: (node: string) => string;
  chosenZone?: string;
  chosenBody?: number;
}

const MOVING = ["mobile", "character", "projectile", "vehicle"];
/** The work that colours a zone fully, unless another has more. */
const BUSY = 20;
const REACH_PIXELS = 9;

function isMoving(type?: Type): boolean {
  return MOVING.includes(type?.kind ?? "");
}

function area({ min, max }: Partial<Type> = {}): number {
  return min && max ? (max[0] - min[0]) * (max[2] - min[2]) : 0;
}

export function draw(canvas: HTMLCanvasElement, camera: Camera, scene: Scene): void {
  const pen = canvas.getContext("2d");
  if (!pen) return;
  const [width, height, density] = [canvas.clientWidth, canvas.clientHeight, devicePixelRatio];
  [canvas.width, canvas.height] = [width * density, height * density];
  pen.setTransform(density, 0, 0, density, (width * density) / 2, (height * density) / 2);
  pen.font = "11px system-ui, sans-serif";
  const at = (x: number, z: number) => [(x - camera.x) * camera.scale, (z - camera.z) * camera.scale] as const;

  const side = scene.zoneSize * camera.scale;
  const busiest = scene.zones.reduce((most, zone) => Math.max(most, zone.work), BUSY);
  for (const zone of scene.zones) {
    const [left, top] = at(zone.x * scene.zoneSize, zone.z * scene.zoneSize);
    const isChosen = zone.name === scene.chosenZone;
    pen.fillStyle = scene.colorOf(zone.node);
    pen.globalAlpha = 0.13 + 0.45 * Math.sqrt(zone.work / busiest);
    pen.fillRect(left + 0.5, top + 0.5, side - 1, side - 1);
    pen.globalAlpha = 1;
    if (side > 70) pen.fillText(`${zone.x}:${zone.z}`, left + 6, top + 15);
    pen.strokeStyle = "#fff";
    if (isChosen) pen.strokeRect(left + 1, top + 1, side - 2, side - 2);
  }

  const rank = (mark: Mark) =>
    mark.avatar ? 1 : isMoving(scene.types.get(mark.type)) ? 0 : -1 - area(scene.types.get(mark.type));
  for (const mark of scene.marks.toSorted((a, b) => rank(a) - rank(b))) {
    pen.save();
    pen.translate(...at(mark.position[0], mark.position[2]));
    drawMark(pen, mark, scene.types.get(mark.type), camera.scale, mark.id === scene.chosenBody);
    pen.restore();
  }
}

function drawMark(pen: CanvasRenderingContext2D, mark: Mark, type: Type | undefined, scale: number, isChosen: boolean) {
  if ((mark.avatar && scale > 5) || isChosen) {
    pen.fillStyle = "#fff";
    pen.fillText(mark.name ?? mark.type, 9, 4);
  }
  pen.rotate((-mark.yaw * Math.PI) / 180);
  pen.beginPath();
  if (type?.kind === "character") {
    const radius = Math.max(4, 0.4 * scale);
    pen.arc(0, 0, radius, -Math.PI / 4, (Math.PI * 5) / 4);
    pen.lineTo(0, -1.6 * radius);
    pen.fillStyle = mark.avatar ? "#fff" : "#ff8a7a";
  } else {
    const [[left, , top], [right, , bottom]] = [type?.min ?? [0, 0, 0], type?.max ?? [0, 0, 0]];
    pen.rect(left * scale, top * scale, Math.max((right - left) * scale, 2), Math.max((bottom - top) * scale, 2));
    pen.fillStyle = isMoving(type) ? "#e0b27a" : "#aab4c4";
    pen.globalAlpha = isMoving(type) ? 1 : type?.kind && type.kind !== "sensor" && area(type) < 200 ? 0.55 : 0.1;
  }
  pen.fill();
  [pen.globalAlpha, pen.lineWidth, pen.strokeStyle] = [1, 2, "#f2c14e"];
  if (isChosen) pen.stroke();
}

/** The nearest body within reach of a point. One that moves comes before scenery. */
export function bodyAt(x: number, z: number, camera: Camera, scene: Scene): Mark | undefined {
  const pixels = (mark: Mark) => Math.hypot(mark.position[0] - x, mark.position[2] - z) * camera.scale;
  const score = (mark: Mark) => pixels(mark) + (isMoving(scene.types.get(mark.type)) ? 0 : REACH_PIXELS);
  return scene.marks.filter((mark) => pixels(mark) < REACH_PIXELS).sort((a, b) => score(a) - score(b))[0];
}
