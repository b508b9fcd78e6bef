import { comesTrue, entity, metresBetween, state, until } from "../harness.mjs";

const MIDDLE = [32, 1, 32];

/** Puts a player on a board alone, in the middle, facing a bunny called "Target" that stands still. */
export async function startHunt(world, page, name) {
  const run = (lua) => world.lua(`local me = dee.player(${JSON.stringify(name)}) ${lua}`);
  await comesTrue(world, name, "me.world:find('arch') ~= nil");
  await run(`
    dee.find("hunts"):enqueue(me)
    dee.find("hunts"):start_match()
    me.match.usual_bunnies, me.match.seconds = 0, 3600`);
  await comesTrue(world, name, "me.hunting");
  await run(`
    -- In first person a shot goes to the crosshair, and these tests aim by pointing.
    dee.camera(me):set({ mode = "orbit", distance = 7 })
    me.body:move_to({ at = { ${MIDDLE} }, world = me.world })
    local bunny = dee.spawn("bunny", { at = { 33, 0.6, 29 }, world = me.world, fields = { hunt = me.match } })
    bunny.body:set({ speed = 0 })
    bunny.look:set({ label = "Target" })`);
  await entity(page, "Target");
  await until(async () => metresBetween((await state(page)).position, MIDDLE) < 0.1);
}
