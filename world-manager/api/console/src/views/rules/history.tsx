// The content versions, what each changed, and rolling back.

import { useState } from "preact/hooks";
import { Action } from "../../actions";
import { formOf } from "../../api";
import { Modal } from "../../dialog";
import * as format from "../../format";
import { useLive, usePages } from "../../live";
import { Badge, Button, Card } from "../../parts";
import type { Linked, Version } from "../../resources";
import { Pager, Table } from "../../table";

const LINE_KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "quiet" };
const FILES_NAMED = 3;

function filesOf({ files }: Version): string {
  const more = files.length > FILES_NAMED ? ` and ${files.length - FILES_NAMED} more` : "";
  return files.slice(0, FILES_NAMED).join(", ") + more;
}

export function History({ href, current }: { href?: string; current: number }) {
  const versions = usePages<Version>(`${href}?limit=10`, 2);
  const [opened, open] = useState<Version & Linked>();
  const actions = (it: Version & Linked) => (
    <>
      {it.version === current ? (
        <Badge kind="good">live</Badge>
      ) : (
        <Action form={formOf(it, "roll_back")} subject={`version ${it.version}`} />
      )}
      <Button onClick={() => open(it)}>Diff</Button>
    </>
  );
  return (
    <Card title="History" live={versions}>
      <Table
        rows={versions.data?.items}
        id={(it) => it.version}
        empty=""
        columns={[
          ["Version", (it) => `v${it.version}`],
          ["Time", (it) => format.time(it.time)],
          ["By", (it) => <bdi>{it.author}</bdi>],
          [
            "How",
            (it) => (
              <>
                {it.summary} <small>{filesOf(it)}</small>
              </>
            ),
            "wide",
          ],
          ["", actions, "actions"],
        ]}
      />
      <Pager {...versions} />
      {opened && <Diff version={opened} close={() => open(undefined)} />}
    </Card>
  );
}

function Diff({ version, close }: { version: Version & Linked; close: () => void }) {
  const { data, problem } = useLive<Version>(version.links.self, "once");
  const lines = data ? (data.diff || "No file differs.").split("\n") : [problem?.message ?? "Loading…"];
  return (
    <Modal wide title={`Version ${version.version}: ${version.summary}`} close={close}>
      <pre class="diff">
        {lines.map((text, index) => (
          <span key={index} class={LINE_KINDS[text.charAt(0)]}>{`${text}\n`}</span>
        ))}
      </pre>
      <div class="tools">
        <Button once onClick={close}>
          Close
        </Button>
      </div>
    </Modal>
  );
}
