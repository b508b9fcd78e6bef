//! A private PostgreSQL in a temporary folder, run from the programs of Debian's `postgresql` package.

use std::fs::{self, File, Permissions};
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(90);
/// The test's own account gets in over the folder's socket; all else needs the password.
const ACCESS: &str = "local all all trust\nlocal replication all trust\nhost all all all scram-sha-256\n";

/// Where a [`Postgres`] runs.
pub struct PostgresOptions {
    /// The address that it listens at, which its certificate names.
    pub listen: IpAddr,
    /// A command that runs the server, such as one that enters a network namespace.
    pub prefix: Vec<String>,
    /// Whether it offers TLS.
    pub tls: bool,
}

impl Default for PostgresOptions {
    fn default() -> Self {
        Self { listen: Ipv4Addr::LOCALHOST.into(), prefix: Vec::new(), tls: true }
    }
}

/// A server with a database `world`, owned by a user `dee` who has no other rights. Dropping it stops it.
pub struct Postgres {
    server: Option<Child>,
    options: PostgresOptions,
    port: u16,
    folder: TempDir,
}

impl Postgres {
    /// The password of the user `dee`, which a URL writes with `%40` for its `@`.
    pub const PASSWORD: &str = "hush@hush";

    /// Starts one on a free loopback port.
    pub fn start() -> Self {
        Self::start_with(PostgresOptions::default())
    }

    /// Starts one, and waits until it serves.
    pub fn start_with(options: PostgresOptions) -> Self {
        let mut postgres = Self::without_data(options);
        let options = ["-D", "data", "--username=postgres", "--no-sync", "--no-locale", "--encoding=UTF8"];
        succeed(postgres.program(&[], "initdb").args(options).args(["--auth=trust", "--wal-segsize=1"]));
        fs::write(postgres.folder.path().join("data/pg_hba.conf"), ACCESS).unwrap();
        postgres.start_again();
        postgres.sql_in("postgres", &format!("CREATE USER dee PASSWORD '{}'", Self::PASSWORD));
        postgres.create_database("world");
        postgres
    }

    /// Starts another server that follows this one's log, and refuses writes until it is promoted.
    pub fn standby(&self) -> Self {
        let mut standby = Self::without_data(PostgresOptions::default());
        let mut copy = standby.program(&[], "pg_basebackup");
        copy.args([
            "-D",
            "data",
            "--write-recovery-conf",
            "--checkpoint=fast",
            "--no-sync",
            "--username=postgres",
        ]);
        copy.args(["--create-slot", "--slot=standby"]);
        succeed(copy.arg("--host").arg(self.folder.path()).arg(format!("--port={}", self.port)));
        standby.start_again();
        standby
    }

    fn without_data(options: PostgresOptions) -> Self {
        let postgres = Self { server: None, options, port: free_port(), folder: TempDir::new().unwrap() };
        postgres.make_certificate();
        if is_root() {
            succeed(Command::new("chown").args(["-R", "postgres"]).arg(postgres.folder.path()));
        }
        postgres
    }

    /// A command that runs in the server's folder, as the user that the server does.
    pub fn as_its_user(&self, program: &str) -> Command {
        self.demoted(&[], Path::new(program))
    }

    fn make_certificate(&self) {
        let made = rcgen::generate_simple_self_signed([self.options.listen.to_string()]).unwrap();
        let key = self.folder.path().join("key.pem");
        fs::write(self.certificate(), made.cert.pem()).unwrap();
        fs::write(&key, made.signing_key.serialize_pem()).unwrap();
        fs::set_permissions(key, Permissions::from_mode(0o600)).unwrap();
    }

    /// One of PostgreSQL's programs, which refuse to run as root.
    fn program(&self, prefix: &[String], name: &str) -> Command {
        self.demoted(prefix, &programs().join(name))
    }

    fn demoted(&self, prefix: &[String], program: &Path) -> Command {
        let demote = ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"];
        let mut words = prefix.iter().map(String::as_str).collect::<Vec<_>>();
        words.extend(demote.into_iter().filter(|_| is_root()).chain(program.to_str()));
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(self.folder.path()).stdin(Stdio::null());
        command
    }

    /// Starts it on the same port and data, after [`Self::stop`] or [`Self::crash`].
    pub fn start_again(&mut self) {
        let (folder, log) = (self.folder.path().display(), self.folder.path().join("log"));
        let settings = [
            format!("listen_addresses={}", self.options.listen),
            format!("port={}", self.port),
            format!("unix_socket_directories={folder}"),
            format!("ssl={}", self.options.tls),
            format!("ssl_cert_file={folder}/certificate.pem"),
            format!("ssl_key_file={folder}/key.pem"),
            "shared_buffers=16MB".to_owned(),
            "dynamic_shared_memory_type=mmap".to_owned(),
        ];
        let mut command = self.program(&self.options.prefix, "postgres");
        command.arg("-D").arg(self.folder.path().join("data"));
        command.args(settings.map(|setting| format!("--{setting}")));
        self.server =
            Some(command.stdout(Stdio::null()).stderr(File::create(&log).unwrap()).spawn().unwrap());
        let started = Instant::now();
        while !self.psql("postgres", "SELECT").output().unwrap().status.success() {
            let running = self.server.as_mut().is_some_and(|server| matches!(server.try_wait(), Ok(None)));
            let said = fs::read_to_string(&log).unwrap();
            assert!(running && started.elapsed() < PATIENCE, "PostgreSQL did not start: {said}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Shuts it down in good order, cutting every session.
    pub fn stop(&mut self) {
        self.end(Signal::SIGINT);
    }

    /// Ends it with no checkpoint, so that its next start must recover from its log.
    pub fn crash(&mut self) {
        self.end(Signal::SIGQUIT);
    }

    /// Stops it and starts it again.
    pub fn restart(&mut self) {
        self.stop();
        self.start_again();
    }

    fn end(&mut self, signal: Signal) {
        let Some(mut server) = self.server.take() else { return };
        if matches!(server.try_wait(), Ok(None)) {
            // A prefix may have made the server a grandchild.
            let recorded = fs::read_to_string(self.folder.path().join("data/postmaster.pid")).ok();
            let pid = recorded.and_then(|text| text.lines().next()?.parse().ok());
            _ = kill(Pid::from_raw(pid.unwrap_or(server.id().cast_signed())), signal);
            _ = server.wait();
        }
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        (self.options.listen, self.port).into()
    }

    /// Its certificate, which it signed itself.
    pub fn certificate(&self) -> PathBuf {
        self.folder.path().join("certificate.pem")
    }

    /// The URL of the database `world`, with the certificate verified.
    pub fn url(&self) -> String {
        self.url_of("world")
    }

    fn url_of(&self, database: &str) -> String {
        let (password, certificate) = (Self::PASSWORD.replace('@', "%40"), self.certificate());
        let place = format!("postgres://dee:{password}@{}/{database}", self.address());
        format!("{place}?sslmode=verify-full&sslrootcert={}", certificate.display())
    }

    /// Makes another empty database, and gives its URL.
    pub fn create_database(&self, name: &str) -> String {
        self.sql_in("postgres", &format!("CREATE DATABASE {name} OWNER dee"));
        self.url_of(name)
    }

    /// Runs SQL in the database `world` as the administrator, for what it prints.
    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        self.sql_in("world", sql)
    }

    #[track_caller]
    fn sql_in(&self, database: &str, sql: &str) -> String {
        String::from_utf8(succeed(&mut self.psql(database, sql)).stdout).unwrap().trim().to_owned()
    }

    /// SQL that makes the database `world` again.
    pub fn dump(&self) -> String {
        let dump = succeed(self.client("pg_dump").args(["--inserts", "world"])).stdout;
        let dump = String::from_utf8(dump).unwrap();
        let statements = dump.lines().filter(|line| !line.is_empty() && !line.starts_with(['\\', '-']));
        statements.flat_map(|line| [line, "\n"]).collect()
    }

    fn psql(&self, database: &str, sql: &str) -> Command {
        let mut command = self.client("psql");
        command.args(["-XAtq", "--dbname", database, "--command", sql]);
        command
    }

    fn client(&self, name: &str) -> Command {
        let mut command = Command::new(programs().join(name));
        command.env_clear().arg("--host").arg(self.folder.path()).arg(format!("--port={}", self.port));
        command.arg("--username=postgres");
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}

/// The folder of the newest installed version's programs.
fn programs() -> PathBuf {
    let versions = fs::read_dir("/usr/lib/postgresql").expect("these tests need the `postgresql` package");
    let folders = versions.map(|version| version.unwrap().path().join("bin"));
    folders.filter(|folder| folder.join("initdb").exists()).max().expect("a PostgreSQL server is installed")
}

fn is_root() -> bool {
    succeed(Command::new("id").arg("-u")).stdout == b"0\n"
}

fn free_port() -> u16 {
    TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port()
}

#[track_caller]
fn succeed(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output
}
