//! Sockets: links between nodes, and QUIC between gateways and clients.
