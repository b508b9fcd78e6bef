// The Balance view: defaults and sheets to tune, beside charts of what that does.

import { useState } from "preact/hooks";
import { save } from "../../api";
import { useAll } from "../../live";
import { Button, Card, Search, Tabs } from "../../parts";
import type { Class, File } from "../../resources";
import type { ViewProps } from "../../route";
import { Table } from "../../table";
import { Charts } from "./charts";
import { Defaults } from "./defaults";
import { Sheets } from "./sheets";

export function Balance({ root }: ViewProps) {
  const [tab, setTab] = useState<"Defaults" | "Sheets" | "Export">("Defaults");
  const [text, setText] = useState("");
  const [watched, watch] = useState<string>();
  const classes = useAll<Class>(root.links.classes, 5);
  const items = classes.data?.items ?? [];
  const matches = (name: string) => name.toLowerCase().includes(text.toLowerCase());
  return (
    <div class="two">
      <Card
        title="Tune"
        live={classes}
        tools={<Tabs names={["Defaults", "Sheets", "Export"]} chosen={tab} choose={setTab} />}
      >
        {tab !== "Export" && (
          <Search label={tab === "Sheets" ? "Sheet or row" : "Class or field"} text={text} set={setText} />
        )}
        {tab === "Defaults" && <Defaults classes={classes.data?.items} matches={matches} watch={watch} />}
        {tab === "Sheets" && <Sheets href={root.links.sheets} matches={matches} />}
        {tab === "Export" && <Export href={root.links.export} />}
      </Card>
      <Charts root={root} classes={items} watched={watched} watch={watch} />
    </div>
  );
}

function Export({ href }: { href?: string }) {
  return (
    <>
      <p class="quiet">
        These files differ from the game's folder. Put each at its path there, to keep what you have tuned.
      </p>
      <Table
        rows={useAll<File>(href, 5).data?.items}
        id={(it) => it.path}
        empty="Nothing differs."
        columns={[
          ["File", (it) => <code>{it.path}</code>, "wide"],
          [
            "",
            (it) => (
              <Button onClick={() => save(it.path.split("/").at(-1) ?? it.path, new Blob([it.text]))}>Download</Button>
            ),
            "actions",
          ],
        ]}
      />
    </>
  );
}
