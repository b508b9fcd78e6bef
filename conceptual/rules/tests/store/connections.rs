//! Reaching PostgreSQL: URLs, TLS, silence and crashes.

use std::fs;

use dee_store::{PostgresUrl, Store, StoreError, StoreLocation};
use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair};
use serde_json::json;

use crate::postgres::{Postgres, PostgresOptions};
use crate::relay::Relay;
use crate::rig::assert_contains;
use crate::site::{COUNT_ALL, at, chests, next_term};

/// Whether the session is encrypted, or why there is none.
fn connect(server: &Postgres, options: &str) -> Result<bool, String> {
    let name = format!("try{}", server.sql("SELECT txid_current()"));
    let url = format!("{}?application_name={name}&{options}", server.url().split_once('?').unwrap().0);
    let _store = Store::open_at(&at(&url)).map_err(|error| error.to_string())?;
    let sql = format!(
        "SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = '{name}'"
    );
    Ok(server.sql(&sql) == "t")
}

#[test]
fn sslmode_and_sslrootcert_mean_what_they_do_to_libpq() {
    let (server, stranger) = (Postgres::start(), tempfile::NamedTempFile::new().unwrap());
    fs::write(&stranger, rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap().cert.pem())
        .unwrap();
    let (right, wrong) = (server.certificate(), stranger.path());
    let (right, wrong) = (right.display(), wrong.display());
    for (options, expected) in [
        (String::new(), Ok(true)),
        ("sslmode=disable".to_owned(), Ok(false)),
        ("sslmode=require".to_owned(), Ok(true)),
        (format!("sslmode=require&sslrootcert={wrong}"), Err("invalid peer certificate")),
        (format!("sslmode=verify-ca&sslrootcert={right}"), Ok(true)),
        (format!("sslmode=verify-full&sslrootcert={right}"), Ok(true)),
        (format!("sslmode=verify-full&sslrootcert={wrong}"), Err("invalid peer certificate")),
        ("sslrootcert=system".to_owned(), Err("invalid peer certificate")),
        ("sslmode=verify-full".to_owned(), Err("invalid peer certificate")),
        (format!("sslmode=verify-full&sslrootcert={right}.gone"), Err("certificate.pem.gone")),
    ] {
        match (connect(&server, &options), expected) {
            (Err(error), Err(part)) => assert_contains(&error, part),
            (outcome, expected) => assert_eq!(outcome, expected.map_err(str::to_owned), "{options}"),
        }
    }
}

#[test]
fn only_verify_full_checks_the_name_and_a_trusted_authoritys_own_certificate_is_accepted() {
    let mut server = Postgres::start();
    let (key, mut parameters) =
        (KeyPair::generate().unwrap(), CertificateParams::new(["db".to_owned()]).unwrap());
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let (certificate, earlier) = (server.certificate(), server.certificate().with_file_name("earlier.pem"));
    fs::copy(&certificate, &earlier).unwrap();
    fs::write(&certificate, parameters.self_signed(&key).unwrap().pem()).unwrap();
    fs::write(certificate.with_file_name("key.pem"), key.serialize_pem()).unwrap();
    server.restart();
    let verify = |mode, roots: &std::path::Path| {
        connect(&server, &format!("sslmode={mode}&sslrootcert={}", roots.display()))
    };
    assert_eq!(verify("verify-ca", &certificate), Ok(true));
    assert_contains(&verify("verify-ca", &earlier).unwrap_err(), "invalid peer certificate");
    assert_contains(&verify("verify-full", &certificate).unwrap_err(), "not valid for name");
}

#[test]
fn a_server_without_tls_is_refused_when_tls_is_required() {
    let server = Postgres::start_with(PostgresOptions { tls: false, ..Default::default() });
    assert_eq!(connect(&server, "sslmode=prefer"), Ok(false));
    assert_contains(&connect(&server, "sslmode=require").unwrap_err(), "does not support TLS");
}

#[test]
fn a_password_is_never_shown() {
    for text in ["postgres://ada:hush@db:5/world?sslmode=require", "postgres://ada@db:5/world?password=hush"]
    {
        let url: PostgresUrl = text.parse().unwrap();
        assert_eq!([url.to_string(), format!("{url:?}")], ["postgres://ada@db:5/world"; 2]);
        assert_eq!(url.with_password(), text);
    }
    for (text, reason) in [
        ("host=db password=hush", "must look like postgres://"),
        ("mysql://ada:hush@db/world", "must look like postgres://"),
        ("postgres://ada:x@hush@db/world", "write @ as %40"),
        ("postgres://ada:hush/x@db/world", "write @ as %40"),
        ("postgres://ada:hush?x=y@db/world", "write @ as %40"),
        ("postgres://ada:hush@db:port/world", "invalid value for option `port`"),
        ("postgres://ada:hush@db/world?colour=red", "unknown option `colour`"),
        ("postgres://ada:hush@db/world?sslmode=maybe", "verify-full"),
        ("postgres://ada:hush@db/world?sslmode=verify-ca", "needs sslrootcert"),
        ("postgres://ada:hush@db/world?sslmode=require&sslrootcert=system", "needs sslmode=verify-full"),
        ("postgres://ada:5/x?hush=y@db/world", "write @ as %40"),
        ("postgres://ada:hush@db/world?sslcrl=list.pem", "`sslcrl`, which DEE does not support"),
        ("postgres://ada:hush@a,b,c/world?port=1,2", "one for each host"),
    ] {
        let error = text.parse::<PostgresUrl>().unwrap_err().to_string();
        assert!(error.contains(reason) && !error.contains("hush"), "{text}: {error}");
    }
}

#[test]
fn a_database_that_never_answers_is_given_up() {
    let server = Postgres::start();
    let relay = Relay::to(&server);
    relay.hold(true);
    let url = format!("{}&connect_timeout=1", relay.url.with_password());
    assert_contains(&at(&url).snapshot().unwrap_err().to_string(), "no answer in 1.0 s");
}

#[test]
fn a_confirmed_commit_survives_a_crash_of_a_database_that_is_set_not_to_wait_for_its_disk() {
    let mut server = Postgres::start();
    server.sql("ALTER SYSTEM SET synchronous_commit = off");
    server.sql("ALTER SYSTEM SET wal_writer_delay = '10s'");
    server.restart();
    let location: StoreLocation = at(&server.url());
    let mut rig = chests(Store::open_at(&location).unwrap());
    (0..20).for_each(|_| _ = rig.eval("dee.find('c1').count = dee.find('c1').count + 1"));
    rig.eval(COUNT_ALL);
    server.crash();
    assert!(matches!(rig.store.commit(&next_term(rig.term)), Err(StoreError::Unreachable(_))));
    server.start_again();
    assert_eq!(chests(Store::open_at(&location).unwrap()).eval("dee.find('c1').count"), json!(21));
}
