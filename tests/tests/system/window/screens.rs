//! A game's own screens, theme and languages in the window. Things are found by their colours.

use std::fs;
use std::path::Path;

use dee_tests::{World, dee, success, until};
use serde_json::json;
use tempfile::TempDir;

use super::{Desk, PASSWORD};

const ARENA: &str = "../visual-client/web/tests/arena";
/// They are Debian's, and are not in the repository.
const FONTS: [&str; 3] =
    ["kacst-one/KacstOne.ttf", "droid/DroidSansFallbackFull.ttf", "nanum/NanumSquareR.ttf"];
const WIDTH: usize = 640;

const TITLE_SKY: [u8; 3] = [0, 96, 128];
const FRAME_CORNER: [u8; 3] = [255, 160, 0];
const CREST: [u8; 3] = [0, 192, 255];
const SLIDER: [u8; 3] = [0, 255, 0];

/// The browser tests' game, whose pictures, catalogues and fonts arrive by a reload.
fn start_arena() -> World {
    let read = |path| fs::read_to_string(Path::new(ARENA).join(path)).unwrap();
    let (settings, rules) = (read("game.toml"), read("rules/arena.lua"));
    let plain = settings.split("[theme]").next().unwrap();
    let world =
        World::start(&[("game.toml", plain), ("rules/arena.lua", &rules), ("worlds/main.lua", "")], &[]);
    let copy = |from: &Path, folder| {
        fs::create_dir_all(world.game().join(folder)).unwrap();
        fs::copy(from, world.game().join(folder).join(from.file_name().unwrap())).unwrap();
    };
    for folder in ["assets", "locales"] {
        fs::read_dir(Path::new(ARENA).join(folder))
            .unwrap()
            .for_each(|file| copy(&file.unwrap().path(), folder));
    }
    FONTS.iter().for_each(|font| copy(&Path::new("/usr/share/fonts/truetype").join(font), "assets"));
    let names = FONTS.map(|font| font.split_once('/').unwrap().1);
    world.save("game.toml", &format!("{settings}fonts = {names:?}\n"));
    success(&mut world.command(&["reload"]));
    world
}

impl Desk {
    /// The red, green and blue of each pixel. They end Xvfb's file, as blue, green, red and a spare byte.
    fn pixels(&self) -> Vec<[u8; 3]> {
        let file = fs::read(self.pictures.path().join("Xvfb_screen0")).unwrap();
        let pixels = file[file.len() - WIDTH * 360 * 4..].as_chunks().0.iter();
        pixels.map(|&[blue, green, red, _]| [red, green, blue]).collect()
    }

    /// Waits for a patch of such pixels, and gives its left, top, right and bottom.
    #[track_caller]
    fn finds_any(&self, what: &str, is_sought: impl Fn([u8; 3]) -> bool) -> [u32; 4] {
        until(&format!("the window shows {what}"), || {
            let found = self.pixels().into_iter().enumerate().filter(|(_, pixel)| is_sought(*pixel));
            let (xs, ys): (Vec<_>, Vec<_>) =
                found.map(|(at, _)| ((at % WIDTH) as u32, (at / WIDTH) as u32)).unzip();
            (xs.len() > 20)
                .then(|| [xs.iter().min(), ys.first(), xs.iter().max(), ys.last()].map(|it| *it.unwrap()))
        })
    }

    #[track_caller]
    fn finds(&self, what: &str, color: [u8; 3]) -> [u32; 4] {
        self.finds_any(what, |pixel| pixel.iter().zip(color).all(|(part, wanted)| part.abs_diff(wanted) < 3))
    }

    /// Presses the open screen's button of this number, from 1.
    fn chooses(&self, number: usize) {
        self.presses(&[vec!["Tab"; number], vec!["Return"]].concat());
    }

    fn moves_to(&self, x: u32, y: u32, then: &[&str]) {
        success(self.xdotool(&["mousemove", &x.to_string(), &y.to_string()]).args(then));
    }

    /// Saves a picture, as a PPM file, if `DEE_SCREENSHOTS` names a folder.
    fn picture(&self, name: &str) {
        let Some(folder) = std::env::var_os("DEE_SCREENSHOTS") else { return };
        std::thread::sleep(std::time::Duration::from_secs(2));
        let file = [b"P6 640 360 255\n", self.pixels().as_flattened()].concat();
        fs::write(Path::new(&folder).join(format!("window-{name}.ppm")), file).unwrap();
    }
}

#[test]
fn a_player_drags_an_item_fills_a_form_fights_a_battle_and_switches_language() {
    let (world, mut desk, home) = (start_arena(), Desk::start(), TempDir::new().unwrap());
    let holds = |lua: &str| {
        until(lua, || {
            (world.eval(&format!("local ada = dee.player('ada') return {lua}")) == json!(true)).then_some(())
        })
    };
    let mut client = desk.open(dee(&["play"]), &home);
    desk.sees("Choose a world");
    desk.enters(&world.server().address.to_string());
    desk.sees("Play as a guest");
    desk.finds("the title picture", TITLE_SKY);
    desk.picture("title");
    desk.enters("ada");
    desk.sees("Arena");

    desk.presses(&["i"]);
    desk.sees("Inventory");
    let is_helmet = |[red, green, blue]: [u8; 3]| red > 120 && blue > 120 && green < 40;
    desk.finds("the frame", FRAME_CORNER);
    let [left, top, right, bottom] = desk.finds_any("the helmet", is_helmet);
    let (x, y) = ((left + right) / 2, (top + bottom) / 2);
    // The slot for the head is just above the first cell.
    desk.moves_to(x, y, &["mousedown", "1"]);
    until("the helmet follows the mouse", || {
        desk.moves_to(x, y - 46, &[]);
        (desk.finds_any("the helmet", is_helmet)[1] + 20 < top).then_some(())
    });
    desk.picture("drag");
    desk.moves_to(x, y - 46, &["mouseup", "1"]);
    holds("ada.worn.head ~= nil");
    desk.presses(&["Escape"]);
    desk.sees("Arena");

    desk.presses(&["r"]);
    desk.sees("Register");
    desk.finds("the tinted crest", CREST);
    let [left, .., bottom] = desk.finds("the slider", SLIDER);
    // The field is above its rail, and the button below.
    let rail = bottom - 5;
    desk.clicks(left + 50, rail - 41);
    success(&mut desk.xdotool(&["type", "wasd 123"]));
    desk.moves_to(left + 20, rail, &["mousedown", "1"]);
    desk.moves_to(600, rail, &[]);
    until("the slider is full", || {
        (desk.pixels()[(rail * 640 + left + 150) as usize] == SLIDER).then_some(())
    });
    desk.moves_to(600, rail, &["mouseup", "1"]);
    desk.picture("form");
    desk.clicks(left + 100, rail + 56);
    holds("ada.motto == 'wasd 123' and ada.stake == 10");
    desk.sees("Arena");

    desk.presses(&["f"]);
    desk.sees("Your move");
    desk.picture("battle");
    desk.chooses(1);
    holds("ada.wins == 1");

    desk.presses(&["Escape"]);
    desk.sees("Menu");
    desk.chooses(4);
    desk.sees("Account");
    desk.chooses(1);
    desk.sees("Change password");
    ["", PASSWORD, PASSWORD].into_iter().for_each(|text| desk.enters(text));
    holds("not dee.account(ada).guest");
    desk.sees("Account");
    desk.picture("account");
    desk.presses(&["Escape"]);
    desk.sees("Menu");
    desk.chooses(2);
    desk.sees("Settings");
    desk.chooses(1);
    holds("dee.account(ada).locale == 'ar'");
    desk.picture("settings");
    desk.presses(&["Escape", "Escape", "r"]);
    // A row now runs from the right.
    until("the crest is on the right", || (desk.finds("the crest", CREST)[0] > 320).then_some(()));
    desk.picture("arabic");
    client.stop();
    desk.server.stop();
}
