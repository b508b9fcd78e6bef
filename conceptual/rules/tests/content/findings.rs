//! What `dee check` finds inside functions, and what it leaves alone.

use dee_conceptual::verify;

use crate::{assert_each_refused, folder, mistakes};

/// A game on one line, with a hole in the middle of a method.
const GAME: &str = "local Door = dee.class('Door', { fields = { open = { default = false } } }) \
    local Trap = dee.class('Trap', { extends = 'Door', fields = { depth = { default = 1 } } }) \
    dee.class('Player', { fields = { score = { default = 0 } } }) \
    dee.entity('door', { conceptual = 'Door' }) \
    local lib, seen = { roll = function() end }, {} \
    function Door:shut() end function Trap:spring() end \
    function Door:on_enter(other) @ end";

#[test]
fn a_name_that_would_fail_is_found_without_running_it() {
    assert_each_refused(
        GAME,
        &[
            ("self.opn = true", r#"Door has no field "opn"; did you mean "open"?"#),
            ("if self.open then return self.score end", r#"Door has no field "score""#),
            ("self:shutt()", r#"did you mean "shut"?"#),
            ("for _ = 1, 2 do table.sort({}, function() return self.opn end) end", r#"no field "opn""#),
            ("other.scor = 1", r#"no class has a field or method "scor"; did you mean "score"?"#),
            ("dee.find('gate'):shutt()", r#"no class has a field or method "shutt""#),
            ("self:after(1, 'shot')", r#"Door has no method "shot"; did you mean "shut"?"#),
            ("self:every(self.open and 1 or 2, 'tick', 1)", r#"Door has no method "tick""#),
            ("self.body:drive(90, 1, 'arrived')", r#"Door has no method "arrived""#),
            ("self.body:locate('found')", r#"Door has no method "found""#),
            ("self.body:impluse({ 0, 1, 0 })", r#"a body has no request "impluse"; did you mean "impulse"?"#),
            ("self.body:set({ sped = 1 })", r#"this body has no key "sped"; did you mean "speed"?"#),
            (
                "self.body:set({ speed = 1 }) end dee.entity('gate', { conceptual = 'Trap', \
                 dynamic = { kind = 'fixed', shape = { ball = 1 } } }) do",
                r#"this body has no key "speed""#,
            ),
            (
                "other.body:move_to({ wrold = 'main' })",
                r#"a place has no key "wrold"; did you mean "world"?"#,
            ),
            ("dee.spawn('door', { at = { at = other, ofset = 1 } })", r#"a place has no key "ofset""#),
            ("other:drop({ position = self })", r#"a place has no key "position""#),
            ("self.body:ray({ direction = other, maximum = 3 }, 'shut')", r#"a ray has no key "maximum""#),
            ("self.body:overlap({ range = 3 }, 'shut')", r#"an overlap has no key "range""#),
            ("other.body:arm({ projectile = 'door', round = 3 })", r#"a weapon has no key "round""#),
            ("other.body:join(self, { kind = 'rope', lenght = 3 })", r#"a joint has no key "lenght""#),
            ("other:show({ titel = 'Door' })", r#"a panel has no key "titel""#),
            (
                "other:ask({ text = 'Sure?', options = {} }, self, 'shut')",
                r#"a dialogue has no key "options""#,
            ),
            ("self.look:set({ colour = '#fff' })", r#"a look has no key "colour"; did you mean "color"?"#),
            ("self.look:set({ parts = { hat = { bones = 'head' } } })", r#"a part has no key "bones""#),
            ("self.look:play({ turn = 90, second = 1 })", r#"a timeline has no key "second""#),
            (
                "end for _, name in ipairs({ 'a', 'b' }) do Door:verb(name, { key = 'q', run = print })",
                r#"the verbs "a" and "b" of Door are both on the key "Q""#,
            ),
            ("dee.spawn('dor')", r#"there is no entity type "dor"; did you mean "door"?"#),
            ("dee.spawn('door', { position = other })", r#"dee.spawn has no key "position""#),
            ("dee.spawn('door', { fields = { opn = true } })", r#"Door has no field "opn""#),
            ("return #dee.all('Dor')", r#"there is no entity type or class "Dor""#),
            ("return other:is('Playr')", r#"did you mean "Player"?"#),
            ("dee.world('moon')", r#"there is no world "moon""#),
            ("dee.spwan('door')", r#"dee has no "spwan"; did you mean "spawn"?"#),
            ("return dee.data.loot.gold", r#"dee.data has no "loot""#),
            ("lib.rol()", r#"lib has no "rol"; did you mean "roll"?"#),
            ("dee.super(Trap).shutt(self)", r#"dee.super(Trap) has no "shutt""#),
            ("require('lib.loot')", "there is no file rules/lib/loot.lua"),
            ("return os.time()", r#"there is no global "os""#),
            ("visits = 1", r#"cannot set the global "visits""#),
            ("seen.other = true", "cannot set seen.other"),
            ("other:put_im(self)", r#"did you mean "put_in"?"#),
            ("self.look:paly('wave')", r#"a look has no method "paly"; did you mean "play"?"#),
            ("self.look:sound('creak.wav')", r#"there is no sound "creak.wav""#),
            ("self.look:set({ parts = { hat = { model = 'hat.glb' } } })", r#"there is no model "hat.glb""#),
            ("other:ask({ text = 'Sure?' }, self, 'answerd')", r#"no class has a method "answerd""#),
            ("dee.where('Door', 'open', true)", "Door.open needs index = true"),
            ("dee.instance('main')", r#"there is no template world "main""#),
            (
                "end function Door:on_leav()",
                r#"nothing calls "on_leav"; did you mean the handler "on_leave"?"#,
            ),
            ("end Door:verb('v', { run = function(door) door.opn = 1 end }) do", r#"no field "opn""#),
            ("Door.help() end function Door.help() dee.spawn('dor')", r#"no entity type "dor""#),
        ],
    );
}

#[test]
fn correct_code_raises_no_alarm() {
    let bodies = [
        "if self:is('Trap') then self.depth = 2 self:spring() self:after(1, 'spring') end",
        "self:after(1, self.open and 'shut' or 'spring')",
        "local method = 'none' if other then method = 'shut' end self:after(1, method)",
        "local method = 'none' for i = 1, 2 do if i > 1 then self:after(1, method) end method = 'shut' end",
        "local method = 'none' while other do if self.open then self:after(1, method) end method = 'shut' end",
        "local method = 'none' local function pick() method = 'shut' end pick() self:after(1, method)",
        "self:after(1, 'sh' .. 'ut') self['op' .. 'en'] = true",
        "local self = { anything = 1 } return self.anything",
        "other = { anything = 1 } return other.anything",
        "return (function(self) return self.anything end)({})",
        "local dee = { mine = print } dee.mine()",
        "if os then return os.time() end return type(io) == 'table' and io.open",
        "local roll = lib.reroll or lib.roll roll() if lib.extra then lib.extra() end",
        "assert(not pcall(function() self.opn = 1 end))",
        "local copy = { n = 1 } copy.n = 2 other.score = other.score + self.id + #self.type",
        "self.body:drive(90, 1) self.body:move_to(other, 'shut', 'not a method')",
        "other.body:set({ speed = 1, mass = 2 }) self.look:set({ parts = { anything = false } }) other:drop({ 1, 2, 3 })",
        "end function Door.describe(options) return options.anything",
        "end Door.SPEED = 2 function Door:speed() return self.SPEED",
        "end function Door:on_exit() end function Door:on_leaves() end function Door:go() self:on_leaves()",
        "end local function pay(self) self.score = self.open end Door.pay = pay dee.class('Mix', { extends = 'Player' }).pay = pay do",
        "end function at_load() total = 1 end at_load() do",
    ];
    for body in bodies {
        assert_eq!(mistakes(&[("rules/a.lua", &GAME.replace('@', body))]), [""; 0], "{body}");
    }
}

#[test]
fn a_finding_has_its_own_line_and_does_not_stop_the_game_from_loading() {
    let source = format!(
        "local A = dee.class('A')\nfunction A:f()\n{}  self.n = 1\nend",
        "  print(1)\n\n".repeat(200)
    );
    assert_eq!(mistakes(&[("rules/a.lua", &source)]), [r#"rules/a.lua:403: A has no field "n""#]);
    assert_eq!(verify(&folder(&[("rules/a.lua", &source)])), []);
}

#[test]
fn tests_are_checked_too() {
    let test =
        "local runs = 0\ndee.test('t', function(t)\n  runs, shared = runs + 1, 1\n  dee.spawn('ghost')\nend)";
    assert_eq!(mistakes(&[("tests/a.lua", test)]), [r#"tests/a.lua:4: there is no entity type "ghost""#]);
    assert_eq!(mistakes(&[("tests/a.lua", "dee.test(")]), ["tests/a.lua:1: unexpected symbol near <eof>"]);
}
