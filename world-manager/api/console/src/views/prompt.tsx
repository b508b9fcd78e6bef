// A Lua prompt, whose transcript outlasts a visit to another view.

import { useEffect, useRef, useState } from "preact/hooks";
import { submit } from "../api";
import { Button, Card } from "../parts";
import type { Form, Json } from "../resources";
import { Store, useStore } from "../store";

interface Exchange {
  lua: string;
  reply: string;
  failed: boolean;
}

const EXCHANGES_KEPT = 100;
const transcript = new Store<Exchange[]>([]);

export function Prompt({ form }: { form?: Form }) {
  const exchanges = useStore(transcript);
  const [lua, setLua] = useState("");
  const recalled = useRef(0);
  const screen = useRef<HTMLPreElement>(null);
  useEffect(() => {
    if (exchanges.length > 0) screen.current?.scrollTo(0, screen.current.scrollHeight);
  }, [exchanges]);
  const run = async () => {
    if (!form || !lua.trim()) return;
    setLua("");
    recalled.current = 0;
    const outcome = await submit<{ value: Json; printed: string[] }>(form, { lua }).then(
      ({ value, printed }) => ({
        reply: [...printed, JSON.stringify(value ?? "nil").replace(/^"nil"$/, "nil")].join("\n"),
        failed: false,
      }),
      (problem: Error) => ({ reply: problem.message, failed: true }),
    );
    transcript.value = [...transcript.value.slice(1 - EXCHANGES_KEPT), { lua, ...outcome }];
  };
  const press = (event: KeyboardEvent) => {
    const steps = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (event.key === "Enter" && !event.shiftKey) {
      event.preventDefault();
      run();
    } else if (steps && !lua.includes("\n")) {
      recalled.current = Math.min(Math.max(recalled.current + steps, 0), exchanges.length);
      setLua(exchanges[exchanges.length - recalled.current]?.lua ?? "");
    }
  };
  return (
    <Card title="Lua" tools={<small>Each entry is one transaction in the live world.</small>}>
      <pre class="transcript" ref={screen}>
        {exchanges.map(({ lua, reply, failed }, index) => (
          <span key={index}>
            <span class="quiet">{`> ${lua}\n`}</span>
            <span class={failed ? "problem" : ""}>{`${reply}\n`}</span>
          </span>
        ))}
      </pre>
      <textarea
        aria-label="Lua"
        rows={2}
        placeholder="#dee.players()"
        autocapitalize="off"
        spellcheck={false}
        value={lua}
        onInput={(event) => setLua(event.currentTarget.value)}
        onKeyDown={press}
      />
      <div class="tools pager">
        <small>Enter runs it, and Shift+Enter adds a line.</small>
        <Button onClick={lua.trim() ? () => void run() : undefined}>Run</Button>
      </div>
    </Card>
  );
}
