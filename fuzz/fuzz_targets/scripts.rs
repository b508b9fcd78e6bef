//! Runs each input as a player's script, under the workshop's library.

#![no_main]

use dee_fuzz::sow;
use dee_model::table;
use dee_model::value::Value;
use dee_script::UntrustedSandbox;

const LIBRARY: &str = include_str!("../../content/packages/workshop/brains/script_api.lua");
const MAX_RESULT_BYTES: usize = 64 << 10;
const SEEDS: [&str; 4] = [
    "function on_use(me, who) me.state.n = (me.state.n or 0) + 1 me:say('Hi, ' .. who.name) me:tell(who, 1) end",
    "function on_start(me) me:move(1, 0, 0) me:move_to(0, 0, 0) me:turn(9) me:every(1, 'a') me:cancel('a') end",
    "function on_use(me, who) me:ask(who, '?', { 'a' }) me:charge(who, 1) me:sell(who, 'a') me:offer({ 'a' }) end",
    "function on_use(me) me:restyle({ color = '#fff' }) me:send('a', setmetatable({}, { __index = _G })) end",
];
/// What it returns changes if an earlier script has changed anything that they share.
const WITNESS: &str = "function on_use(me)
    for _, shared in ipairs({ string, table, math, utf8 }) do
        for name, value in pairs(shared) do me.state[name] = type(value) end
    end
    me.state.random, me.state.start = math.random(1000000), on_start and 1
end";

libfuzzer_sys::fuzz_target!(init: sow("scripts", SEEDS), |bytes: &[u8]| {
    let Ok(source) = str::from_utf8(bytes) else { return };
    let sandbox = UntrustedSandbox::new(LIBRARY).unwrap();
    let input = Value::record([
        ("me", Value::record([("name", "Box".into()), ("state", Value::list([]))])),
        ("starts", Value::Boolean(true)),
        ("handler", "on_use".into()),
        ("visitor", Value::record([("name", "ada".into())])),
    ]);
    let before = sandbox.call(WITNESS, &input, 0).unwrap();
    if let Ok(result) = sandbox.call(source, &input, 0) {
        assert!(table::bytes(&result) <= MAX_RESULT_BYTES);
    }
    assert_eq!(sandbox.call(WITNESS, &input, 0).unwrap(), before);
});
