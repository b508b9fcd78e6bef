//! Stands between a real client and server, and loses, repeats, alters and invents the packets of their datagrams.

#![no_main]

use std::cell::RefCell;
use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use bytes::Bytes;
use dee_client_protocol::CLIENT_PROTOCOL;
use dee_model::ids::ConnectionId;
use dee_transport::{Endpoint, Event, Identity, KeySeed};

/// Each step of an input is this long: what to do, where, and the bytes to do it with.
const STEP_BYTES: usize = 32;
/// Fewer than a socket's buffer holds, so that the kernel loses none.
const MAX_STEPS: usize = 16;
/// The first byte of a datagram's packet. QUIC's packets pass untouched.
const DATA: u8 = 0;

thread_local!(static PATH: RefCell<Path> = RefCell::new(Path::connect()));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    PATH.with_borrow_mut(|path| {
        bytes.as_chunks::<STEP_BYTES>().0.iter().take(MAX_STEPS).for_each(|step| path.meddle(step));
        path.settle();
    });
});

struct End {
    endpoint: Endpoint,
    address: SocketAddr,
    connection: Option<ConnectionId>,
    /// The datagrams that have been let through to it whole, which are all that it may report.
    owed: Vec<Bytes>,
}

struct Path {
    /// The client and the server.
    ends: [End; 2],
    middle: UdpSocket,
    sent: u64,
}

impl Path {
    fn connect() -> Self {
        let middle = UdpSocket::bind("127.0.0.1:0").unwrap();
        middle.set_nonblocking(true).unwrap();
        let identity = Identity::from_seed(&KeySeed::derive("fuzz", "players")).unwrap();
        let server = Endpoint::listen(CLIENT_PROTOCOL, "127.0.0.1:0".parse().unwrap(), &identity).unwrap();
        let mut client = Endpoint::client(CLIENT_PROTOCOL, middle.local_addr().unwrap(), None).unwrap();
        client.connect(middle.local_addr().unwrap(), identity.fingerprint()).unwrap();
        let end = |endpoint: Endpoint| End {
            address: endpoint.address().unwrap(),
            endpoint,
            connection: None,
            owed: Vec::new(),
        };
        let mut path = Self { ends: [end(client), end(server)], middle, sent: 0 };
        path.settle();
        path
    }

    fn meddle(&mut self, [what, place, bytes @ ..]: &[u8; STEP_BYTES]) {
        let (from, to) = (usize::from(what & 1), usize::from(!what & 1));
        self.sent += 1;
        let payload = &bytes[..usize::from(*place) % bytes.len()];
        let datagram = Bytes::from([&self.sent.to_be_bytes(), payload].concat());
        let sender = &mut self.ends[from];
        sender.endpoint.send_datagram(sender.connection.unwrap(), datagram.clone());
        sender.endpoint.flush();
        let packet = std::iter::repeat_with(|| self.carry()).flatten().next().unwrap();

        let place = usize::from(*place) % packet.len();
        let mut altered = packet.clone();
        altered[place..].iter_mut().zip(bytes).for_each(|(byte, mask)| *byte ^= mask);
        let packets = match what >> 1 & 7 {
            0 => vec![],
            1 => vec![packet.clone(), packet.clone()],
            2 => vec![altered, packet.clone()],
            3 => vec![altered],
            4 => vec![packet[..place].to_vec(), packet.clone()],
            5 => vec![[&packet[..place], bytes].concat()],
            6 => vec![bytes[..place.min(bytes.len())].to_vec()],
            _ => {
                // Each direction has its own key, so the sender must not take its own packet.
                self.middle.send_to(&packet, self.ends[from].address).unwrap();
                vec![packet.clone()]
            }
        };
        self.ends[to].owed.extend(packets.contains(&packet).then_some(datagram));
        packets.iter().for_each(|packet| _ = self.middle.send_to(packet, self.ends[to].address).unwrap());
    }

    /// Passes packets on until none is waiting, or one is a datagram's, which it keeps.
    fn carry(&self) -> Option<Vec<u8>> {
        let mut buffer = [0; 1500];
        while let Ok((length, from)) = self.middle.recv_from(&mut buffer) {
            if buffer[0] == DATA {
                return Some(buffer[..length].to_vec());
            }
            let to = self.ends.iter().find(|end| end.address != from).unwrap();
            self.middle.send_to(&buffer[..length], to.address).unwrap();
        }
        None
    }

    /// Runs both ends until they are connected and have reported all that they are owed.
    fn settle(&mut self) {
        let give_up = Instant::now() + Duration::from_secs(30);
        loop {
            self.ends.iter_mut().for_each(End::run);
            assert_eq!(self.carry(), None);
            if self.ends.iter().all(|end| end.connection.is_some() && end.owed.is_empty()) {
                return;
            }
            assert!(Instant::now() < give_up, "a whole packet has been dropped");
        }
    }
}

impl End {
    fn run(&mut self) {
        self.endpoint.receive();
        while let Some(event) = self.endpoint.poll() {
            match event {
                Event::Connected(id) => assert_eq!(self.connection.replace(id), None),
                Event::Datagram(_, datagram) => {
                    let owed = self.owed.iter().position(|owed| *owed == datagram);
                    self.owed.remove(owed.expect("a datagram was forged, or taken twice"));
                }
                other => panic!("{other:?}"),
            }
        }
        self.endpoint.flush();
    }
}
