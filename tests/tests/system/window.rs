//! The 3D client: where there is no display, and in a real window under Xvfb, driven by xdotool.

mod screens;

use std::process::Command;

use dee_connection::Driver;
use dee_replica::Replica;
use dee_tests::{Process, World, dee, failure, success, until};
use serde_json::json;
use tempfile::TempDir;

use crate::{shore, yard};

const FAIR: &str = r##"
local HeadlessPlayer = dee.class("HeadlessPlayer", { fields = { bought = { default = 0 }, said = { default = "" } } })
HeadlessPlayer:verb("say", { range = "self", key = "Enter", args = { text = { type = "string" } }, run = function(self, _, args)
  self.said = args.text
end })

local Stall = dee.class("Stall", {})
Stall:verb("abandon", { when = function() return false, "It is not yours." end, run = function() end })
Stall:verb("buy", { args = { count = { type = "integer", min = 1, max = 9 } }, run = function(_, actor, args)
  actor.bought = args.count
  actor:ask({ title = "Wrapping", text = "In paper?", choices = { "Yes", "No" } }, actor, "answered")
end })
function HeadlessPlayer:answered(_, choice) self.said = choice end

dee.entity("player", {
  conceptual = "HeadlessPlayer",
  dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } } },
  visual = { wardrobe = { colors = { "#ff0000", "#00ff00" } } },
})
dee.entity("stall", { conceptual = "Stall", dynamic = { kind = "fixed", shape = { box = { 6, 6, 1 } } }, visual = {} })
"##;
const PASSWORD: &str = "correct horse";
const SMALL: [&str; 5] = ["--", "--size", "640x360", "--quality", "lowest"];

/// A display of its own. The client names its window for the screen that is open, so that is what is waited on.
struct Desk {
    server: Process,
    display: String,
    /// Xvfb keeps its picture in a file here.
    pictures: TempDir,
}

impl Desk {
    fn start() -> Self {
        let options = ["-displayfd", "1", "-screen", "0", "640x360x24", "-nolisten", "tcp", "-noreset"];
        let pictures = TempDir::new().unwrap();
        let server = Process::start(Command::new("Xvfb").args(options).arg("-fbdir").arg(pictures.path()));
        let display = until("Xvfb is up", || Some(format!(":{}", server.stdout().strip_suffix('\n')?)));
        Self { server, display, pictures }
    }

    fn open(&self, mut play: Command, home: &TempDir) -> Process {
        Process::start(play.args(SMALL).env("DISPLAY", &self.display).env("HOME", home.path()))
    }

    fn xdotool(&self, args: &[&str]) -> Command {
        let mut command = Command::new("xdotool");
        command.args(args).env("DISPLAY", &self.display);
        command
    }

    /// Waits for a window whose title begins so, and gives it the keyboard.
    #[track_caller]
    fn sees(&self, title: &str) {
        let mut search =
            self.xdotool(&["search", "--onlyvisible", "--name", &format!("^{title}"), "windowfocus"]);
        until(&format!("the window shows {title:?}"), || {
            search.output().unwrap().status.success().then_some(())
        });
    }

    fn presses(&self, keys: &[&str]) {
        success(self.xdotool(&["key"]).args(keys));
    }

    fn holds(&self, key: &str, is_down: bool) {
        success(&mut self.xdotool(&[if is_down { "keydown" } else { "keyup" }, key]));
    }

    fn enters(&self, text: &str) {
        success(&mut self.xdotool(&["type", text]));
        self.presses(&["Return"]);
    }

    fn clicks(&self, x: u32, y: u32) {
        success(&mut self.xdotool(&["mousemove", &x.to_string(), &y.to_string(), "click", "1"]));
    }
}

fn play(world: &World, options: &[&str]) -> Command {
    let mut command = world.command(&["play", "--name", "ada"]);
    command.args(options).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    command
}

#[test]
fn a_screenshot_needs_no_display() {
    let world = yard::start(&[]);
    let file = world.data().join("shot.png");
    let options = ["--screenshot", file.to_str().unwrap(), "--", "--size", "320x180", "--quality", "low"];
    success(&mut play(&world, &options));
    let png = std::fs::read(&file).unwrap();
    assert_eq!(png[12..24], [*b"IHDR", 320u32.to_be_bytes(), 180u32.to_be_bytes()].concat());
    // A frame of one colour compresses to about a kilobyte.
    assert!(png.len() > 10_000, "{} bytes", png.len());
}

#[test]
fn no_display_or_no_driver_is_one_line_that_says_what_to_do() {
    let world = yard::start(&[]);
    let error = failure(&mut play(&world, &[]));
    assert!(
        error.lines().count() == 1 && error.contains("display") && error.contains("--screenshot"),
        "{error}"
    );

    let (file, nothing) = (world.data().join("shot.png"), world.data().join("no-driver.json"));
    let mut command = play(&world, &["--screenshot", file.to_str().unwrap()]);
    let error = failure(command.env("VK_ICD_FILENAMES", &nothing).env("VK_DRIVER_FILES", &nothing));
    assert!(error.lines().count() == 1 && error.contains("driver"), "{error}");
}

#[test]
fn a_player_signs_up_and_chooses_a_verb_from_the_pie_menu() {
    let game = [
        ("game.toml", "title = 'Fair'\navatar = 'player'"),
        ("rules/fair.lua", FAIR),
        ("worlds/main.lua", "dee.place('stall', 'stall', { at = { 0, 3, -2.5 } })"),
    ];
    let (world, mut desk, home) = (World::start(&game, &[]), Desk::start(), TempDir::new().unwrap());
    let ada = |field: &str| world.eval(&format!("local ada = dee.player('ada') return {field}"));
    let mut client = desk.open(dee(&["play"]), &home);
    desk.sees("Choose a world");
    desk.enters(&world.server().address.to_string());
    desk.sees("Play as a guest");
    desk.presses(&["Up", "Right", "Right", "Return"]);
    desk.sees("Sign up");
    ["ada", PASSWORD, PASSWORD].into_iter().for_each(|text| desk.enters(text));

    desk.sees("Your avatar");
    desk.presses(&["Tab", "Tab", "Return", "Escape"]);
    desk.sees("Fair");
    assert_eq!(ada("dee.account(ada).guest"), json!(false));

    // The stall fills the middle of the picture, and the verb that is on offer is at the top of its pie.
    desk.clicks(320, 130);
    desk.sees("Stall");
    desk.clicks(320, 50);
    desk.sees("Buy: count");
    desk.enters("12");
    desk.presses(&["BackSpace", "BackSpace"]);
    desk.enters("7");
    desk.sees("Wrapping");
    assert_eq!(ada("ada.bought"), json!(7));
    desk.presses(&["2"]);
    desk.sees("Fair");
    assert_eq!(ada("ada.said"), json!("No"));
    desk.presses(&["Return"]);
    desk.enters("we saw a dog");
    until("she has spoken", || (ada("ada.said") == json!("we saw a dog")).then_some(()));

    let onlooker = Driver::start("bo", world.server()).unwrap();
    until("another player sees her in the second colour", || {
        let is_green = |replica: &Replica, id, now| {
            replica.look(id, now).is_some_and(|it| it.color == Some([0, 255, 0, 255]))
        };
        onlooker
            .with(|replica, now| replica.entities().any(|(id, _)| is_green(replica, id, now)))
            .then_some(())
    });

    // Put out, she goes back to the recent server with no password.
    ada("dee.account(ada):kick('closing time')");
    desk.sees("Choose a world");
    desk.presses(&["Down", "Return"]);
    desk.sees("Fair");
    client.stop();
    let settings = std::fs::read_to_string(home.path().join(".config/dee/client.toml")).unwrap();
    assert!(settings.contains("token") && !settings.contains(PASSWORD), "{settings}");

    // On another computer her name needs its password.
    let elsewhere = TempDir::new().unwrap();
    let mut client = desk.open(play(&world, &[]), &elsewhere);
    desk.sees("Sign in");
    desk.enters(PASSWORD);
    desk.sees("Fair");
    client.stop();
    desk.server.stop();
}

#[test]
fn a_player_boards_a_cart_and_drives_it_round_a_corner() {
    let (world, mut desk, home) = (shore::start(), Desk::start(), TempDir::new().unwrap());
    let mut client = desk.open(play(&world, &[]), &home);
    desk.sees("Shore");
    let is_seated = || world.eval("local ada = dee.player('ada') return ada and ada.seat") == "cart";
    // The key does nothing until the cart is in view, and a second press would get her off again.
    until("she has boarded", || {
        desk.presses(&["f"]);
        (0..20).any(|_| is_seated()).then_some(())
    });
    desk.holds("w", true);
    until("the cart has gone west", || (shore::position(&world, "cart")[0] < -8.0).then_some(()));
    desk.holds("a", true);
    until("it has turned south", || (shore::position(&world, "cart")[2] > 3.0).then_some(()));
    client.stop();
    desk.server.stop();
}
