//! Every call that only Unix, or only Linux, has. A port to another system rewrites this crate and no other.

mod file;
mod process;
mod timer;
mod udp;

pub use self::file::{create_private, overwrite, raise_open_file_limit, with_stderr_silenced};
pub use self::process::{
    cpu_time, die_with_parent, exec, host_name, idle_time, on_stop_signal, resident_bytes, terminate,
    thread_time,
};
pub use self::timer::PreciseTimer;
pub use self::udp::{receive_batch, report_destinations, request_buffers, send_batch, wait_for_packet};
