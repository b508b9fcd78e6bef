//! A URL reaches a server if and only if it does so for psql.

#[allow(dead_code, unreachable_pub, reason = "other tests use the rest")]
#[path = "../../../tests/src/postgres.rs"]
mod postgres;

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use dee_store::{Lease, LeaseRole, Store, StoreError, StoreLocation};

use crate::postgres::Postgres;

const LOGIN: &str = "postgres://dee:hush%40hush@";

#[track_caller]
fn at(url: &str) -> StoreLocation {
    StoreLocation::Postgres(url.parse().unwrap())
}

#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in {text:?}");
}

/// Checks what both make of a URL: whether the session is encrypted, or nothing if there is none.
#[track_caller]
fn both_reach(server: &Postgres, url: &str, expected: Option<bool>) {
    let sql = "SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE datname = 'world' AND";
    let mut psql = Command::new("psql");
    psql.env("HOME", folder(server)).args(["-XAtw", url, "-c", &format!("{sql} pid = pg_backend_pid()")]);
    let answer = psql.output().unwrap();
    assert_eq!(
        answer.status.success().then_some(answer.stdout == b"t\n"),
        expected,
        "psql {url}: {answer:?}"
    );
    let store = Store::open_at(&at(url));
    let holder = format!("{sql} pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted)");
    let encrypted = store.as_ref().map(|_| server.sql(&holder) == "t");
    assert_eq!(encrypted.as_ref().ok(), expected.as_ref(), "{url}: {encrypted:?}");
}

fn folder(server: &Postgres) -> String {
    server.certificate().parent().unwrap().display().to_string()
}

fn set_access(server: &mut Postgres, rule: &str) {
    let access = Path::new(&folder(server)).join("data/pg_hba.conf");
    fs::write(access, format!("local all all trust\n{rule}\n")).unwrap();
    server.restart();
}

fn openssl(server: &Postgres, arguments: &str) {
    let run =
        Command::new("openssl").args(arguments.split(' ')).current_dir(folder(server)).output().unwrap();
    assert!(run.status.success(), "{run:?}");
}

/// Makes NAME.key and NAME.crt as PostgreSQL's manual does. One that is no authority's has version 1.
fn issue(server: &Postgres, name: &str, subject: &str, issuer: &str, is_authority: bool) {
    let key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    openssl(server, &format!("req -new {key} -keyout {name}.key -out {name}.csr -subj /CN={subject}"));
    fs::write(Path::new(&folder(server)).join("ca.cnf"), "basicConstraints = critical,CA:true\n").unwrap();
    let extensions = if is_authority { " -extfile ca.cnf" } else { "" };
    let signer = if issuer == name {
        format!("-signkey {name}.key")
    } else {
        format!("-CA {issuer}.crt -CAkey {issuer}.key -CAcreateserial")
    };
    openssl(server, &format!("x509 -req -in {name}.csr -days 2 {signer} -out {name}.crt{extensions}"));
}

/// Has the server show these certificates, with the key of the first.
fn show(server: &mut Postgres, chain: &[&str]) {
    let read = |name: String| fs::read_to_string(server.certificate().with_file_name(name)).unwrap();
    let certificates: String = chain.iter().map(|name| read(format!("{name}.crt"))).collect();
    fs::write(server.certificate(), certificates).unwrap();
    fs::write(server.certificate().with_file_name("key.pem"), read(format!("{}.key", chain[0]))).unwrap();
    server.restart();
}

#[test]
fn libpqs_forms_of_url_are_not_refused() {
    let server = Postgres::start();
    let (address, port, folder) = (server.address(), server.address().port(), folder(&server));
    let query = "user=dee&password=hush@hush";
    for (url, encrypted) in [
        (format!("postgresql:///world?host=127.0.0.1&port={port}&{query}"), true),
        (format!("postgresql:///?dbname=world&hostaddr=127.0.0.1&port={port}&{query}"), true),
        (format!("{LOGIN}127.0.0.1/world?port={port}"), true),
        (format!("{LOGIN}replaced.invalid:1/other?host=127.0.0.1&port={port}&dbname=world"), true),
        (format!("{LOGIN}:{port}/world?host=127.0.0.1"), true),
        (format!("{LOGIN}/world?host=127.0.0.1,127.0.0.1&port={port}"), true),
        (format!("{LOGIN}[127.0.0.1]:{port}/w%6Frld?ssl%6Dode=dis%61ble"), false),
        (format!("{LOGIN}{address}/world?ssl=true&gssencmode=disable&client_encoding=UTF8&sslsni=1"), true),
        (format!("{LOGIN}{address}/world?target_session_attrs=primary&keepalives_count=3"), true),
        (
            format!("{LOGIN}{address}/world?fallback_application_name=a@b&ssl_min_protocol_version=TLSv1.3"),
            true,
        ),
        (format!("{LOGIN}{address}/world?sslmode=allow&options=-c%20geqo%3Doff"), false),
        (format!("postgres://dee@{}:{port}/world", folder.replace('/', "%2F")), false),
        (format!("postgres://dee@:{port}/world?host={folder}&sslmode=require"), false),
    ] {
        both_reach(&server, &url, Some(encrypted));
    }
    server.sql("ALTER USER dee PASSWORD 'why?:no'");
    both_reach(&server, &format!("postgres://dee:why?:no@{address}/world"), Some(true));
}

#[test]
fn prefer_and_allow_turn_to_the_other_way_when_the_first_is_refused() {
    let mut server = Postgres::start();
    let (url, folder) = (format!("{LOGIN}{}/world?sslmode", server.address()), folder(&server));
    issue(&server, "stranger", "stranger", "stranger", true);
    both_reach(&server, &format!("{url}=prefer&sslrootcert={folder}/stranger.crt"), Some(false));
    set_access(&mut server, "hostnossl all all all scram-sha-256");
    both_reach(&server, &format!("{url}=prefer"), Some(false));
    both_reach(&server, &format!("{url}=require"), None);
    set_access(&mut server, "hostssl all all all scram-sha-256");
    both_reach(&server, &format!("{url}=allow"), Some(true));
    both_reach(&server, &format!("{url}=disable"), None);
}

#[test]
fn a_server_that_has_only_tls_1_2_is_still_encrypted() {
    let mut server = Postgres::start();
    server.sql("ALTER SYSTEM SET ssl_max_protocol_version = 'TLSv1.2'");
    issue(&server, "root", "root", "root", true);
    issue(&server, "direct", "db.invalid", "root", false);
    show(&mut server, &["direct"]);
    let url = format!("{LOGIN}{}/world", server.address());
    both_reach(&server, &url, Some(true));
    both_reach(
        &server,
        &format!("{url}?sslmode=verify-ca&sslrootcert={}/root.crt", folder(&server)),
        Some(true),
    );
}

#[test]
fn the_certificates_of_postgresqls_manual_are_accepted_and_forgeries_of_them_are_not() {
    let mut server = Postgres::start();
    issue(&server, "root", "root", "root", true);
    issue(&server, "namesake", "root", "namesake", true);
    issue(&server, "middle", "middle", "root", true);
    issue(&server, "direct", "db.invalid", "root", false);
    issue(&server, "chained", "db.invalid", "middle", false);
    issue(&server, "other", "other.invalid", "root", false);
    issue(&server, "forged", "db.invalid", "other", false);
    issue(&server, "own", "db.invalid", "own", true);
    openssl(&server, "x509 -req -in direct.csr -days -1 -CA root.crt -CAkey root.key -out expired.crt");
    openssl(&server, "pkey -in direct.key -out expired.key");
    let (port, folder) = (server.address().port(), folder(&server));
    let url = |host: &str, mode: &str, root: &str| {
        format!(
            "{LOGIN}{host}:{port}/world?hostaddr=127.0.0.1&sslmode={mode}&sslrootcert={folder}/{root}.crt"
        )
    };
    for (chain, root, is_good) in [
        (&["direct"][..], "root", true),
        (&["chained", "middle"], "root", true),
        (&["own"], "own", true),
        (&["forged", "other"], "root", false),
        (&["expired"], "root", false),
    ] {
        show(&mut server, chain);
        both_reach(&server, &format!("{LOGIN}127.0.0.1:{port}/world?sslmode=require"), Some(true));
        both_reach(&server, &url("db.invalid", "verify-full", root), is_good.then_some(true));
        both_reach(&server, &url("else.invalid", "verify-ca", root), is_good.then_some(true));
        both_reach(&server, &url("else.invalid", "verify-full", root), None);
        both_reach(&server, &url("db.invalid", "verify-ca", "namesake"), None);
    }
}

#[test]
fn a_client_certificate_logs_in() {
    let mut server = Postgres::start();
    let folder = folder(&server);
    issue(&server, "root", "root", "root", true);
    issue(&server, "client", "dee", "root", false);
    server.sql(&format!("ALTER SYSTEM SET ssl_ca_file = '{folder}/root.crt'"));
    set_access(&mut server, "hostssl all all all cert");
    let url = format!("postgres://dee@{}/world?sslmode=require", server.address());
    both_reach(&server, &format!("{url}&sslcert={folder}/client.crt&sslkey={folder}/client.key"), Some(true));
    both_reach(&server, &url, None);
}

#[test]
fn a_hung_first_host_does_not_keep_the_second_from_being_tried() {
    let (server, listener) = (Postgres::start(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (hung, standby) = (listener.local_addr().unwrap(), server.standby());
    let hosts = format!("{hung},{},{}", standby.address(), server.address());
    let location = at(&format!("{LOGIN}{hosts}/world?connect_timeout=3"));
    drop(Store::open_at(&location).unwrap());
    drop(Store::open_at(&location).unwrap());

    // It was dialled once, and that connection has been closed.
    let (mut abandoned, _) = listener.accept().unwrap();
    std::io::copy(&mut abandoned, &mut std::io::sink()).unwrap();
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err());

    let neither = at(&format!("{LOGIN}{hung},{}/world?connect_timeout=3", standby.address()));
    let Err(StoreError::Unreachable(reasons)) = Store::open_at(&neither) else {
        panic!("it is worth waiting")
    };
    assert_says(&reasons, &format!("port {}: no answer in 3.0 s", hung.port()));
    assert_says(&reasons, "does not allow writes");
}

#[test]
fn a_schema_made_beforehand_is_used_by_a_user_who_could_not_make_one() {
    let server = Postgres::start();
    server.sql("ALTER DATABASE world OWNER TO postgres; CREATE SCHEMA dee AUTHORIZATION dee");
    Store::open_at(&at(&server.url())).unwrap().load().unwrap();
}

/// A PgBouncer in front of a test's server.
struct Pooler(Child);

impl Pooler {
    fn start(server: &Postgres, mode: &str) -> (Self, String) {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let (folder, target) = (folder(server), server.address().port());
        let settings = format!(
            "[databases]\nworld = host={folder} port={target} user=dee\n[pgbouncer]\nlisten_addr = 127.0.0.1\n\
             listen_port = {port}\nunix_socket_dir =\nauth_type = any\npool_mode = {mode}\n"
        );
        fs::write(Path::new(&folder).join("pooler.ini"), settings).unwrap();
        let mut command = server.as_its_user("/usr/sbin/pgbouncer");
        let mut pooler = Self(command.arg("pooler.ini").stderr(Stdio::null()).spawn().unwrap());
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert!(pooler.0.try_wait().unwrap().is_none(), "this test needs the `pgbouncer` package");
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        (pooler, format!("postgres://dee@127.0.0.1:{port}/world"))
    }
}

impl Drop for Pooler {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn a_pooler_that_shares_sessions_is_refused_by_name() {
    let server = Postgres::start();
    for mode in ["transaction", "statement"] {
        let (_pooler, url) = Pooler::start(&server, mode);
        assert_says(&Store::open_at(&at(&url)).map(drop).unwrap_err().to_string(), "connection pooler");
        let lease = Lease::acquire(&url.parse().unwrap(), LeaseRole::Manager, drop);
        assert_says(&lease.unwrap_err().to_string(), "connection pooler");
    }
    let (_pooler, url) = Pooler::start(&server, "session");
    let store = Store::open_at(&at(&url)).unwrap();
    assert!(matches!(Store::open_at(&at(&url)), Err(StoreError::InUse)));
    drop(store);
    Store::open_at(&at(&url)).unwrap();
}
