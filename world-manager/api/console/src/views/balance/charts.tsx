// A number field and the populations, over time.

import { useState } from "preact/hooks";
import { get, getAll } from "../../api";
import { Chart, record } from "../../chart";
import { useLive } from "../../live";
import { Card, Select } from "../../parts";
import type { Class, Linked, List, Root, Type, Version } from "../../resources";
import { isNumber } from "../../values";

const POPULATIONS_DRAWN = 6;

export function Charts(props: {
  root: Root;
  classes: (Class & Linked)[];
  watched?: string;
  watch: (name: string) => void;
}) {
  const { root, classes, watch } = props;
  const versions = useLive<List<Version>>(`${root.links.versions}?limit=30`, 5).data?.items;
  const [extra, setExtra] = useState<string>();
  const types = useLive(root.links.types, 2, async (href) => {
    const { items } = await getAll<Type>(href);
    for (const type of items) record(`population ${type.name}`, type.population);
    return items;
  }).data;
  const interest = (type: Type) =>
    type.name === extra ? 3 : type.kind === "character" ? 2 : type.kind === "mobile" ? 1 : 0;
  const ranked = types
    ?.filter((it) => it.population > 0 || it.name === extra)
    .sort((a, b) => interest(b) - interest(a) || b.population - a.population);
  const drawn = ranked?.slice(0, POPULATIONS_DRAWN).map((type) => type.name) ?? [];

  const fields = classes
    .filter((of) => of.population > 0)
    .flatMap((of) => of.fields.filter(isNumber).map((field) => `${of.name}.${field.name}`));
  const watched = props.watched ?? fields[0];
  const href = watched && `${root.links.classes}/${watched.split(".").map(encodeURIComponent).join("/fields/")}`;
  const spread = useLive(href, 1, async (href) => {
    const reading = await get<Record<string, number | null>>(href);
    for (const part of ["mean", "min", "max"]) record(`${href} ${part}`, reading[part] ?? null);
  });
  return (
    <div class="stack sticky">
      <Card
        title="A field over time"
        live={spread}
        tools={<Select label="Field to chart" names={fields} chosen={watched} choose={watch} />}
      >
        <Chart
          label={`${watched} over time`}
          lines={["mean", "min", "max"].map((part) => [part, `${href} ${part}`])}
          versions={versions}
        />
      </Card>
      <Card
        title="Populations"
        tools={
          <Select
            label="Type to chart"
            names={types?.map((it) => it.name).sort() ?? []}
            chosen={extra ?? drawn[0]}
            choose={setExtra}
          />
        }
      >
        <Chart
          label="Populations over time"
          lines={drawn.sort().map((name) => [name, `population ${name}`])}
          versions={versions}
        />
      </Card>
    </div>
  );
}
