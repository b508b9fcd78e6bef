//! The 3D client, where there is no display.

use std::process::Command;

use dee_tests::{World, failure, success};

use crate::yard;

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
