//! A loopback relay to a test's PostgreSQL that can hold everything back, as a partition or a frozen host does.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};

use dee_store::PostgresUrl;

use crate::postgres::Postgres;

#[derive(Default)]
struct Gate {
    shut: Mutex<bool>,
    moved: Condvar,
}

pub(crate) struct Relay {
    pub(crate) url: PostgresUrl,
    gate: Arc<Gate>,
}

impl Relay {
    pub(crate) fn to(server: &Postgres) -> Self {
        let (listener, target) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.address());
        let url = server.url().replace(&target.to_string(), &listener.local_addr().unwrap().to_string());
        let relay = Self { url: url.parse().unwrap(), gate: Arc::default() };
        let gate = relay.gate.clone();
        std::thread::spawn(move || {
            for near in listener.incoming().map(Result::unwrap) {
                let Ok(far) = TcpStream::connect(target) else { return };
                for (from, to) in [(near.try_clone().unwrap(), far.try_clone().unwrap()), (far, near)] {
                    let gate = gate.clone();
                    std::thread::spawn(move || pump(from, to, &gate));
                }
            }
        });
        relay
    }

    /// Holds back every byte and every close, or lets them through again.
    pub(crate) fn hold(&self, shut: bool) {
        *self.gate.shut.lock().unwrap() = shut;
        self.gate.moved.notify_all();
    }
}

fn pump(mut from: TcpStream, mut to: TcpStream, gate: &Gate) {
    let mut buffer = [0; 16 << 10];
    loop {
        let count = from.read(&mut buffer).unwrap_or(0);
        drop(gate.moved.wait_while(gate.shut.lock().unwrap(), |shut| *shut));
        if count == 0 || to.write_all(&buffer[..count]).is_err() {
            _ = to.shutdown(Shutdown::Write);
            return;
        }
    }
}
