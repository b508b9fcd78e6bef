//! Running `dee`, to its end or in the background, and waiting for what it does.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use tempfile::NamedTempFile;

/// Far longer than anything takes, even on a busy machine.
const PATIENCE: Duration = Duration::from_secs(90);
const POLL_EVERY: Duration = Duration::from_millis(20);

/// The `dee` of the profile that this test was built in, with no display and no settings from outside.
pub fn dee(args: &[&str]) -> Command {
    let test = std::env::current_exe().unwrap();
    let program_folder = test.ancestors().nth(2).unwrap();
    let program = program_folder.join("dee");
    assert!(program.is_file(), "{} is missing; build it in the same profile first", program.display());
    let mut command = Command::new(program);
    // With no HOME, guests' tokens would go to the real user's.
    let home = program_folder.join("test-home");
    command.args(args).env_clear().env("USER", "tester").env("HOME", home).stdin(Stdio::null());
    command
}

/// Runs a command that must succeed, for its standard output.
#[track_caller]
pub fn success(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Runs a command that must fail of its own accord, for its standard error.
#[track_caller]
pub fn failure(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(matches!(output.status.code(), Some(1 | 2)), "{command:?}: {}: {stderr}", output.status);
    stderr
}

/// Waits until `probe` finds something.
#[track_caller]
pub fn until<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(POLL_EVERY);
    }
}

/// Signals one process.
pub fn signal(pid: u32, signal: Signal) {
    kill(Pid::from_raw(pid.cast_signed()), signal).unwrap();
}

/// Whether a process exists and has not ended.
pub fn is_alive(pid: u32) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

/// A command in the background, in a process group of its own. Dropping it kills the group.
pub struct Process {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Process {
    /// Starts a command.
    pub fn start(command: &mut Command) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap()).process_group(0);
        Self { child: command.spawn().unwrap(), stdout, stderr }
    }

    /// Its process id.
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// What it has printed on standard output so far.
    pub fn stdout(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stdout).unwrap()).into_owned()
    }

    /// What it has printed on standard error so far.
    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stderr).unwrap()).into_owned()
    }

    /// Waits until it has printed `text` on either stream.
    #[track_caller]
    pub fn until_it_says(&mut self, text: &str) {
        until(&format!("it says {text:?}"), || {
            let ended = self.child.try_wait().unwrap();
            let said = self.stdout().contains(text) || self.stderr().contains(text);
            assert!(said || ended.is_none(), "it ended without saying {text:?}");
            said.then_some(())
        });
    }

    /// Signals it and all its children, as a terminal does.
    pub fn signal_group(&self, signal: Signal) {
        killpg(Pid::from_raw(self.pid().cast_signed()), signal).unwrap();
    }

    /// Waits for its end.
    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        until("it ends", || self.child.try_wait().unwrap())
    }

    /// Sends SIGTERM, after which it must exit with 0.
    #[track_caller]
    pub fn stop(&mut self) {
        signal(self.pid(), Signal::SIGTERM);
        assert_eq!(self.wait().code(), Some(0));
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("process {} said:\n{}{}", self.pid(), self.stdout(), self.stderr());
        }
        if matches!(self.child.try_wait(), Ok(None)) {
            self.signal_group(Signal::SIGKILL);
            _ = self.child.wait();
        }
    }
}
