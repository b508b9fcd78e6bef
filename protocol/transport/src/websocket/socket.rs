//! A non-blocking TCP socket, with or without TLS, that is read only when it has something.

use std::io::{self, ErrorKind, Read, Write};

use mio::event::Event as Readiness;
use mio::net::TcpStream;
use rustls::ServerConnection;

use crate::quic::Traffic;

struct Tcp {
    stream: TcpStream,
    is_readable: bool,
    /// The poller will not report a close again, so from now on a short read does not mean that nothing is left.
    is_read_closed: bool,
    /// What may still be read in this tick.
    budget_bytes: usize,
    traffic: Traffic,
}

impl Read for Tcp {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let room = buffer.len().min(self.budget_bytes);
        if !self.is_readable || room == 0 {
            return Err(ErrorKind::WouldBlock.into());
        }
        let read = self.stream.read(&mut buffer[..room]);
        // A short read has emptied the socket, which saves the call that would only say so.
        self.is_readable = read.as_ref().is_ok_and(|&bytes| bytes == room || self.is_read_closed);
        let bytes = read?;
        self.budget_bytes -= bytes;
        self.traffic.received_bytes += bytes as u64;
        self.traffic.received_packets += 1;
        Ok(bytes)
    }
}

impl Write for Tcp {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        let bytes = self.stream.write(buffer)?;
        self.traffic.sent_bytes += bytes as u64;
        self.traffic.sent_packets += 1;
        Ok(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) struct Socket {
    tcp: Tcp,
    tls: Option<Box<ServerConnection>>,
}

impl Socket {
    pub(super) fn new(stream: TcpStream, tls: Option<Box<ServerConnection>>) -> Self {
        let traffic = Traffic::default();
        Self { tcp: Tcp { stream, is_readable: true, is_read_closed: false, budget_bytes: 0, traffic }, tls }
    }

    pub(super) fn note_readiness(&mut self, readiness: &Readiness) {
        self.tcp.is_read_closed |= readiness.is_read_closed() || readiness.is_error();
        self.tcp.is_readable = true;
    }

    pub(super) fn is_readable(&self) -> bool {
        self.tcp.is_readable
    }

    /// Reads would block after this many more bytes, so that a flood cannot keep the caller from its tick.
    pub(super) fn allow_reading(&mut self, bytes: usize) {
        self.tcp.budget_bytes = bytes;
    }

    /// Its calls of `read` and `write` stand for packets.
    pub(super) fn traffic(&self) -> Traffic {
        self.tcp.traffic
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match &mut self.tls {
            Some(tls) => rustls::Stream::new(&mut **tls, &mut self.tcp).read(buffer),
            None => self.tcp.read(buffer),
        }
    }
}

impl Write for Socket {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        match &mut self.tls {
            Some(tls) => rustls::Stream::new(&mut **tls, &mut self.tcp).write(buffer),
            None => self.tcp.write(buffer),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match &mut self.tls {
            Some(tls) => rustls::Stream::new(&mut **tls, &mut self.tcp).flush(),
            None => Ok(()),
        }
    }
}
