// Lines over time. Readings are kept in the page, from when it first asks for them.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import * as format from "./format";
import type { Version } from "./resources";

const KEPT_SECONDS = 15 * 60;
const LEAST_SPAN_SECONDS = 30;
const HEIGHT = 170;
const MARGIN = { left: 46, right: 10, top: 16, bottom: 20 };

type Point = [time: number, value: number];
const readings = new Map<string, Point[]>();

export function record(key: string, value: number | null): void {
  const now = Date.now() / 1000;
  const kept = (readings.get(key) ?? []).filter(([time]) => time > now - KEPT_SECONDS);
  readings.set(key, value === null ? kept : [...kept, [now, value]]);
}

/** The least of 1, 2, 5, 10, 20 and so on that is at least this far from zero. */
function roundAway(value: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.abs(value) || 1));
  return Math.sign(value) * power * ([1, 2, 5].find((step) => step * power >= Math.abs(value)) ?? 10);
}

export function Chart({
  lines,
  versions = [],
  label,
}: {
  lines: [name: string, key: string][];
  versions?: Version[];
  label: string;
}) {
  const frame = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(400);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 400));
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);
  const series = lines.map(([name, key], index) => ({
    name,
    points: readings.get(key) ?? [],
    color: format.color(index),
  }));
  const points = series.flatMap((line) => line.points);
  const end = Date.now() / 1000;
  const start = points.reduce((first, [time]) => Math.min(first, time), end - LEAST_SPAN_SECONDS);
  const low = roundAway(points.reduce((least, [, value]) => Math.min(least, value), 0));
  const high = roundAway(points.reduce((most, [, value]) => Math.max(most, value), 0)) || 1;
  const x = (time: number) => MARGIN.left + ((time - start) / (end - start)) * (width - MARGIN.left - MARGIN.right);
  const y = (value: number) => MARGIN.top + ((high - value) / (high - low)) * (HEIGHT - MARGIN.top - MARGIN.bottom);
  return (
    <div class="chart" ref={frame}>
      <svg width={width} height={HEIGHT} role="img" aria-label={label}>
        {[low, (low + high) / 2, high].map((value) => (
          <g key={value}>
            <line class="grid" x1={MARGIN.left} x2={width - MARGIN.right} y1={y(value)} y2={y(value)} />
            <text x={MARGIN.left - 6} y={y(value) + 4} text-anchor="end">
              {value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 })}
            </text>
          </g>
        ))}
        <text x={MARGIN.left} y={HEIGHT - 4}>
          {format.time(start)}
        </text>
        <text x={width - MARGIN.right} y={HEIGHT - 4} text-anchor="end">
          now
        </text>
        {versions
          .filter(({ time }) => time >= start)
          .map(({ version, time, summary }) => (
            <g key={version} class="version">
              <title>{summary}</title>
              <line x1={x(time)} x2={x(time)} y1={MARGIN.top - 2} y2={y(low)} />
              <text x={x(time)} y={10} text-anchor="middle">
                v{version}
              </text>
            </g>
          ))}
        {series.map(({ name, points, color }) => (
          <polyline
            key={name}
            stroke={color}
            points={points.map(([time, value]) => `${x(time)},${y(value)}`).join(" ")}
          />
        ))}
      </svg>
      <ul class="legend">
        {series.map(({ name, points, color }) => (
          <li key={name}>
            <i style={{ background: color }} /> {name} <b>{format.value(points.at(-1)?.[1] ?? "–")}</b>
          </li>
        ))}
      </ul>
    </div>
  );
}
