//! Membership, zone placement, routing and the gateway.
