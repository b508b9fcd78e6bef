//! Screens and signs as they are declared, and what `dee check` finds in the calls that use them.

use dee_compiler::{ScreenTitle, See, apply_look_change};
use dee_model::look::Look;
use dee_model::widget::Anchor;

use crate::{assert_each_refused, eval, folder, load};

#[test]
fn a_screen_has_a_title_an_anchor_and_a_draw() {
    let content = load(&[(
        "rules/a.lua",
        r#"local function draw() end
        dee.screen("forge", { title = "Forge", draw = draw })
        dee.screen("map", { title = draw, anchor = "top_right", draw = draw })
        dee.class("Post", { fields = { plan = { default = "", see = "team" } } })
        dee.entity("post", { conceptual = "Post", visual = { sign = "forge" } })"#,
    )]);
    let (forge, map) = (&content.screens["forge"], &content.screens["map"]);
    assert!(matches!(&forge.title, Some(ScreenTitle::Text(title)) if title == "Forge") && forge.closable);
    assert!(matches!(map.title, Some(ScreenTitle::Computed(_))));
    assert_eq!((map.anchor, map.closable, map.origin.line), (Some(Anchor::TopRight), false, 3));
    assert_eq!(content.classes["Post"].fields["plan"].see, See::Team);
    let visual = content.types["post"].entity_type.visual.as_ref();
    assert_eq!(visual.unwrap().look.sign.as_deref(), Some("forge"));
    let set =
        |source, look| apply_look_change(&eval(&content, source).unwrap(), look, visual, &content.assets);
    let plain = Look::default();
    let signed = set("{ sign = 'map' }", &plain).unwrap();
    assert_eq!(
        (signed.sign.as_deref(), set("{ sign = false }", &signed).unwrap()),
        (Some("map"), Look::default())
    );
    assert!(content.screen("forg").unwrap_err().to_string().contains("did you mean \"forge\"?"));
}

#[test]
fn a_games_screen_replaces_a_packages() {
    let content = load(&[
        ("game.toml", "packages = ['bags']"),
        ("bags/rules/bag.lua", "dee.screen('bag', { draw = function() end })"),
        ("rules/a.lua", "dee.screen('bag', { draw = function() end })"),
    ]);
    assert_eq!(content.screens["bag"].origin.file, "rules/a.lua");
}

#[test]
fn a_wrong_screen_is_refused_at_its_line() {
    assert_each_refused(
        "local function draw() end @",
        &[
            ("dee.screen('a', {})", "a needs \"draw\""),
            ("dee.screen('a', { draw = 1 })", "a.draw must be a function"),
            ("dee.screen('a', { draw = draw, titel = '' })", "did you mean \"title\"?"),
            ("dee.screen('a', { draw = draw, anchor = 'topright' })", "did you mean \"top_right\"?"),
            ("dee.screen('a', { draw = draw, anchor = 'top', closable = true })", "does not apply"),
            ("for _ = 1, 2 do dee.screen('a', { draw = draw }) end", "declared twice"),
            ("dee.screen('a', { draw = function(avatar) return avatar.iron end })", "no class has a field"),
            ("local n = 0 dee.screen('a', { draw = function() n = n + 1 end })", "\"n\""),
            ("dee.entity('e', { visual = { sign = 'nope' } })", "there is no screen \"nope\""),
            (
                "dee.entity('e', { visual = { states = { { mode = 'swim', look = { sign = 'a' } } } } })",
                "a state cannot change a sign",
            ),
        ],
    );
}

#[test]
fn check_finds_misspelt_screens_services_and_camera_calls() {
    let mistakes = |call: &str| {
        let rules = format!(
            "dee.screen('forge', {{ draw = function() end }}) local A = dee.class('A') function A:answered() {call} end"
        );
        let game = folder(&[("game.toml", "services.scores.url_env = 'URL'"), ("rules/a.lua", &rules)]);
        let (mistakes, _) = dee_compiler::check_game(&game, &|sandbox, dee| {
            let stub = |name| dee.set(name, sandbox.lua().create_function(|_, ()| Ok(()))?);
            ["open", "close", "camera", "request"].into_iter().try_for_each(stub)
        });
        Vec::from_iter(mistakes.into_iter().map(|mistake| mistake.message)).join("\n")
    };
    let right = "dee.open(self, 'forge') dee.request(self, 'scores', { path = '/' }, 'answered')
        dee.camera(self):set({ fov = 40 }) self.look:set({ sign = '' })";
    assert_eq!(mistakes(right), "");
    for (call, meant) in [
        ("dee.open(self, 'forg')", "forge"),
        ("dee.close(self, 'forg')", "forge"),
        ("self.look:set({ sign = 'forg' })", "forge"),
        ("dee.request(self, 'score', {}, 'answered')", "scores"),
        ("dee.request(self, 'scores', { jsno = 1 }, 'answered')", "json"),
        ("dee.request(self, 'scores', {}, 'answerd')", "answered"),
        ("dee.camera(self):set({ distanse = 1 })", "distance"),
        ("dee.camera(self):play({ shaek = 1 })", "shake"),
        ("dee.camera(self):pley({})", "play"),
    ] {
        assert!(mistakes(call).ends_with(&format!("did you mean {meant:?}?")), "{call}: {}", mistakes(call));
    }
}
