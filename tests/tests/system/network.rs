//! Hosts on one machine: network namespaces on a bridge, which can be cut off or moved to a second bridge.

use std::net::{IpAddr, Ipv4Addr};
use std::process::Command;

use dee_tests::success;

const INSIDE: &str = "DEE_TEST_HAS_ITS_OWN_NETWORK";

/// Runs the calling test again in namespaces of its own, and `test` there. Those have no route to anywhere
/// else, and the kernel removes them, with every host and process in them, however the test ends.
pub(crate) fn in_isolation(test: impl FnOnce(Network)) {
    if std::env::var_os(INSIDE).is_some() {
        return test(Network::new());
    }
    let name = std::thread::current().name().unwrap().to_owned();
    let mut again = Command::new("unshare");
    again.args(["--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]);
    again
        .arg(std::env::current_exe().unwrap())
        .args([&name, "--exact", "--include-ignored", "--nocapture"])
        .env(INSIDE, "1");
    let output = again.output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && said.contains("1 passed"), "{said}");
    print!("{said}");
}

fn ip(words: &str) {
    success(Command::new("ip").args(words.split(' ')));
}

/// The test itself is on the main bridge, as players and operators are.
pub(crate) struct Network(());

impl Network {
    fn new() -> Self {
        // The hosts' names go in /run, which must not be the machine's.
        success(Command::new("mount").args(["-t", "tmpfs", "tmpfs", "/run"]));
        ip("link set lo up");
        ip("link add main up type bridge");
        ip("link add island up type bridge");
        // A bridge otherwise takes its hardware address from a port, and changes it when that port leaves.
        ip("link set main address 02:00:00:00:00:fe");
        ip("address add 192.0.2.254/24 dev main");
        Self(())
    }

    /// Adds the host with this number, from 1.
    pub(crate) fn add(&self, number: u8) -> Host {
        let (host, name) = (Host(number), Host(number).name());
        ip(&format!("netns add {name}"));
        ip(&format!("link add {name} type veth peer name wire netns {name}"));
        ip(&format!("-n {name} address add {}/24 dev wire", host.address()));
        ip(&format!("-n {name} link set wire up"));
        ip(&format!("-n {name} link set lo up"));
        host.connect();
        host
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Host(u8);

impl Host {
    fn name(self) -> String {
        format!("host{}", self.0)
    }

    pub(crate) fn address(self) -> IpAddr {
        Ipv4Addr::new(192, 0, 2, self.0).into()
    }

    /// The words that make a command run on it.
    pub(crate) fn prefix(self) -> Vec<String> {
        vec!["ip".to_owned(), "netns".to_owned(), "exec".to_owned(), self.name()]
    }

    /// Puts it on the main bridge.
    pub(crate) fn connect(self) {
        ip(&format!("link set {} master main up", self.name()));
    }

    /// Puts it on a bridge where it reaches only the other hosts there. Nobody is told; packets just vanish.
    pub(crate) fn maroon(self) {
        ip(&format!("link set {} master island", self.name()));
    }
}
