//! Random handlers, checked against the state before them, against plain Lua tables, and against the store.

use dee_admin_protocol::{AdminReply, RulesRequest};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::rig::{HOME, Rig};

const RULES: &str = r#"
local Toy = dee.class("Toy", { fields = {
  n = { default = 0, see = "all" }, bag = { default = { list = { 1, 2 } } }, pal = { type = "entity" }, rung = { default = 0 },
} })
function Toy:on_spawn() self.bag.born = dee.now() end
function Toy:on_destroy() if self.pal and self.pal:exists() then self.pal.n = self.pal.n + 1 end end
function Toy:ring(by) self.rung = self.rung + by end
dee.entity("toy", { extends = "crate", conceptual = "Toy" })
"#;

const ACTIONS: [&str; 14] = [
    "a.n = a.n + N",
    "a.pal = b",
    "a.bag[b] = { N, { deep = N } }",
    "for _, v in pairs(a.bag) do if type(v) == 'table' then v[#v + 1] = N end end",
    "table.insert(a.bag.list, 1, N)",
    "table.remove(a.bag.list)",
    "table.sort(a.bag.list)",
    "a.bag = b.bag",
    "dee.spawn('toy', { at = b, name = not dee.find('tN') and 'tN' or nil })",
    "if #toys > 2 then a:destroy() end",
    "a:after(N, 'ring', N) b:every(N, 'ring', 1)",
    "a:cancel('ring')",
    "a.body:impulse({ N, 0, 0 })",
    "dee.player('ada'):tell('N')",
];
const FAILURES: [&str; 4] =
    ["error('no')", "dee.refuse('no')", "dee.all('Toy')[1].n = 'x'", "pcall(dee.refuse, 'no')"];

fn numbered(template: &str, random: &mut Pcg64Mcg) -> String {
    template.replace('N', &random.random_range(1..9).to_string())
}

fn statements(random: &mut Pcg64Mcg) -> Vec<String> {
    let statement = |random: &mut Pcg64Mcg| {
        let (a, b) = (random.random_range(0..99), random.random_range(0..99));
        let action = numbered(ACTIONS[random.random_range(0..ACTIONS.len())], random);
        format!(
            "do local toys = dee.all('Toy') local a, b = toys[{a} % #toys + 1], toys[{b} % #toys + 1] {action} end"
        )
    };
    (0..random.random_range(1..10)).map(|_| statement(random)).collect()
}

fn toys() -> Rig {
    let mut rig = Rig::new(RULES, "for i = 1, 3 do dee.place('t' .. i, 'toy', { at = { i * 2, 1, 1 } }) end");
    rig.join(1, "ada");
    rig.open(HOME);
    rig
}

fn state(rig: &mut Rig) -> String {
    let Ok(AdminReply::Entities(toys)) = rig.command(RulesRequest::InspectType("Toy".into())) else {
        panic!()
    };
    format!("{toys:?}")
}

/// Timers and requests are not visible, so a twin that never sees the failing handlers must do the same things.
#[test]
fn handlers_that_fail_at_random_points_leave_the_state_as_it_was() {
    for seed in 0..12 {
        let (mut rig, mut twin, mut random) = (toys(), toys(), Pcg64Mcg::seed_from_u64(seed));
        for _ in 0..40 {
            let (before, stored) = (state(&mut rig), rig.committed_bytes);
            let mut failing = statements(&mut random);
            failing.insert(
                random.random_range(0..=failing.len()),
                FAILURES[random.random_range(0..FAILURES.len())].into(),
            );
            assert!(rig.try_eval(&failing.join("\n")).is_err());
            assert_eq!((state(&mut rig), rig.committed_bytes), (before, stored), "seed {seed}");

            let (working, restart) = (statements(&mut random).join("\n"), random.random_bool(0.1));
            for rig in [&mut rig, &mut twin] {
                rig.eval(&working);
                rig.advance(1.0);
                if restart {
                    let before = state(rig);
                    rig.restart();
                    assert_eq!(state(rig), before, "seed {seed}");
                }
            }
            let sent = |rig: &mut Rig| format!("{} {:?} {:?}", state(rig), rig.to_manager, rig.to_gateway);
            assert_eq!(sent(&mut rig), sent(&mut twin), "seed {seed}");
            rig.clear_sent();
            twin.clear_sent();
        }
    }
}

#[test]
fn random_changes_to_a_table_field_do_what_they_do_to_a_plain_table() {
    let changes = [
        "table.insert(list, { n = N })",
        "table.insert(list, N % (#list + 1) + 1, { n = N })",
        "held = table.remove(list) or held",
        "if #list > 0 then held = table.remove(list, N % #list + 1) end",
        "held = list[N] or held",
        "held.n = held.n + N",
        "held.inner = held.inner or {} held.inner['kN'] = #list",
        "if #list > 0 then list[N % #list + 1] = { n = N } end",
        "table.sort(list, function(x, y) return x.n < y.n end)",
    ];
    for seed in 0..40 {
        let (mut rig, mut random) = (toys(), Pcg64Mcg::seed_from_u64(seed));
        let script: Vec<_> =
            (0..60).map(|_| numbered(changes[random.random_range(0..changes.len())], &mut random)).collect();
        let script =
            format!("local held = {{ n = 0 }} {} return {{ list = list, held = held }}", script.join("\n"));
        let plain = rig.eval(&format!("local list = {{}} {script}"));
        rig.eval("dee.find('t1').bag.list = {}");
        assert_eq!(rig.eval(&format!("local list = dee.find('t1').bag.list {script}")), plain, "seed {seed}");
        rig.restart();
        assert_eq!(rig.eval("dee.find('t1').bag.list"), plain["list"], "seed {seed}");
    }
}
