//! The gateway's shell: a QUIC endpoint, read once a tick.

use anyhow::Result;
use dee_protocol::client::FromClient;
use dee_protocol::role::{Core, Outbox};
use dee_protocol::time::{Tick, Time};
use dee_protocol::transport::{Ending, Endpoint, Event};
use dee_protocol::wire;
use dee_world_manager::{ClientOutput, Gateway};

use super::drive::Shell;

pub(super) struct GatewayShell {
    core: Gateway,
    endpoint: Endpoint,
    last_read: Tick,
}

impl GatewayShell {
    pub(super) fn new(endpoint: Endpoint) -> Self {
        Self { core: Gateway::new(), endpoint, last_read: Tick::default() }
    }

    fn take_in(&mut self, now: Time, event: Event, out: &mut Outbox) {
        match event {
            Event::Connected(id) => self.core.client_connected(now, id),
            Event::Datagram(id, datagram) => self.core.client_datagram(now, id, &datagram, out),
            Event::Backlog(id, bytes) => self.core.set_backlog(id, bytes),
            Event::Message(id, message) => match wire::decode::<FromClient>(&message) {
                Ok(message) => self.core.client_message(now, id, message, out),
                Err(error) => {
                    self.endpoint.close(id, Ending::Refused(error.to_string()));
                    self.core.client_lost(now, id, out);
                }
            },
            Event::Closed(id, ending) => {
                tracing::debug!("connection {id} has closed: {:?}", ending.to_string());
                self.core.client_lost(now, id, out);
            }
        }
    }
}

impl Shell for GatewayShell {
    fn core(&mut self) -> &mut dyn Core {
        &mut self.core
    }

    fn next_wake(&mut self) -> Option<Time> {
        self.core.next_wake().into_iter().chain([(self.last_read + 1).start()]).min()
    }

    fn wake(&mut self, now: Time, out: &mut Outbox) -> Result<()> {
        if now.tick() > self.last_read {
            self.last_read = now.tick();
            self.endpoint.receive();
            while let Some(event) = self.endpoint.poll() {
                self.take_in(now, event, out);
            }
        }
        self.core.wake(now, out);
        for (id, output) in self.core.drain_clients() {
            match output {
                ClientOutput::Message(message) => self.endpoint.send_message(id, &message),
                ClientOutput::Datagram(datagram) => self.endpoint.send_datagram(id, datagram),
                ClientOutput::Close(reason) => self.endpoint.close(id, Ending::Refused(reason)),
            }
        }
        self.endpoint.flush();
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        self.endpoint.close_all(&Ending::Lost("the server has stopped".to_owned()));
        Ok(())
    }
}
