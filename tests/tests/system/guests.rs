//! Guests on several computers, each of which is a home folder.

use std::process::Command;

use dee_tests::{World, dee, failure, success};
use serde_json::Value as Json;
use tempfile::TempDir;

use crate::parlour;

/// A command on a computer that knows only the world's address and fingerprint.
fn remote(world: &World, home: &TempDir, args: &[&str]) -> Command {
    let (status, mut command) = (world.json(&["status"]), dee(args));
    let [address, fingerprint] = ["play", "fingerprint"].map(|key| status[key].as_str().unwrap());
    command.args([address, "--fingerprint", fingerprint]).env("HOME", home.path());
    command
}

#[test]
fn a_guest_is_its_first_computers_and_the_data_folder_still_opens_it() {
    let (world, [own, other]) = (parlour::start(), [(); 2].map(|()| TempDir::new().unwrap()));
    let ada = ["play", "--text", "--name", "ada"];
    let (password, token) = (other.path().join("password"), other.path().join("token"));
    std::fs::write(&password, "correct horse").unwrap();
    success(&mut remote(&world, &own, &ada));
    assert!(failure(&mut remote(&world, &other, &ada)).contains("is taken"));
    let sign_up = |home| {
        let mut command = remote(&world, home, &ada);
        command.args(["--sign-up", "--password-file"]).arg(&password);
        command
    };
    assert!(failure(&mut sign_up(&other)).contains("is taken"));

    // A file stands where that home folder should be.
    success(world.command(&ada).env("HOME", &password));
    success(world.command(&ada).env("HOME", other.path()));
    assert!(failure(&mut remote(&world, &other, &ada)).contains("is taken"));
    success(&mut sign_up(&own));

    world.eval("dee.account(dee.player('ada')):forget_password()");
    assert!(failure(&mut sign_up(&other)).contains("is taken"));
    std::fs::write(&token, success(&mut world.command(&["token", "create", "ada", "--role", "player"])))
        .unwrap();
    success(remote(&world, &other, &ada).arg("--claim-file").arg(&token));
    success(&mut remote(&world, &other, &ada));
}

#[test]
fn bots_get_in_on_a_second_run_and_from_a_second_computer() {
    let (world, [first, second]) = (parlour::start(), [(); 2].map(|()| TempDir::new().unwrap()));
    let bots = ["bots", "--count", "2", "--seconds", "0.1", "--json"];
    for home in [&first, &first, &second, &second] {
        let report: Json = serde_json::from_str(&success(&mut remote(&world, home, &bots))).unwrap();
        assert_eq!(report["connected"], 2);
    }
    assert_eq!(world.eval("#dee.all(dee.player('bot1').type)"), 4);
}
