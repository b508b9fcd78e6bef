import assert from "node:assert/strict";
import { browse, card, confirm, enter, go, loses, press, row, sees } from "../browser.mjs";
import { until } from "../world.mjs";

const node = (world, name) => until(() => world.api("GET", `/api/nodes/${name}`));

async function watching({ world, open }, name) {
  const page = await open("cluster");
  const nodes = card(page, "Nodes");
  await sees(row(nodes, name), "serving");
  return { page, nodes, pid: (await node(world, name)).pid };
}

browse("a drain is undone from the page and from the command line", async (test) => {
  const { world } = test;
  const { page, nodes } = await watching(test, "dynamic-2");
  await press(row(nodes, "dynamic-2"), "Drain");
  await confirm(page);
  await sees(page, "Drain: dynamic-2: done");
  await sees(row(nodes, "dynamic-2"), "drained");
  await press(row(nodes, "dynamic-2"), "Undo drain");
  await sees(row(nodes, "dynamic-2"), "serving");
  await until(async () => (await node(world, "dynamic-2")).zones > 0);
  await sees(card(page, "Audit log"), "asked to undrain dynamic-2");

  await world.dee("drain", "dynamic-2");
  await sees(row(nodes, "dynamic-2"), "drained");
  await world.dee("undrain", "dynamic-2");
  await sees(row(nodes, "dynamic-2"), "serving");
});

browse(
  "a killed process is reported, even to a page that is opened after it has been replaced",
  async ({ world, open }) => {
    const { pid } = await node(world, "dynamic-1");
    process.kill(pid, "SIGKILL");
    await until(async () => (await node(world, "dynamic-1")).pid !== pid);
    const page = await open("cluster");
    await sees(row(card(page, "Lost processes"), String(pid)), /Process \d+ has replaced it\./);
    await go(page, "players");
    await sees(page.getByRole("alert"), "dynamic-1 was lost");
  },
  { disrupts: true },
);

browse(
  "a frozen node is not shown as serving, and its replacement is",
  async (test) => {
    const { page, nodes, pid } = await watching(test, "dynamic-2");
    await test.world.withFrozen(pid, async () => {
      await sees(row(card(page, "Lost processes"), String(pid)), "It has not come back.");
      await sees(page.getByRole("alert"), "The world is not ready.");
      assert.equal(await row(nodes, "dynamic-2").count(), 0);
    });
    await sees(row(nodes, "dynamic-2"), "serving");
  },
  { disrupts: true },
);

browse(
  "while the rules are dead nothing is shown as serving, and the page recovers",
  async (test) => {
    const { page, nodes, pid } = await watching(test, "conceptual");
    await test.world.withoutSupervisor(async () => {
      process.kill(pid, "SIGKILL");
      await sees(page.getByRole("alert"), /rules.*may be out of date/);
      await loses(nodes, "serving");
      await sees(nodes, "out of date");
    });
    await sees(row(nodes, "conceptual"), "serving");
    await row(card(page, "Lost processes"), String(pid)).waitFor();
  },
  { disrupts: true },
);

browse(
  "while the manager is frozen the page says so, a request gives up, and the page recovers",
  async (test) => {
    const { page, nodes, pid } = await watching(test, "manager");
    const other = await test.open("debug");
    await other.getByLabel("Lua", { exact: true }).waitFor();
    await test.world.withFrozen(pid, async () => {
      await enter(other.getByLabel("Lua", { exact: true }), "6 * 7");
      await sees(page.getByRole("alert"), "The server is not answering.");
      await loses(nodes, "serving");
      await sees(other.locator(".transcript"), "The server did not answer, so this may or may not have happened.");
    });
    await sees(row(nodes, "manager"), "serving");
    await sees(row(card(page, "Lost processes"), String(pid)), "manager");
  },
  { disrupts: true },
);
