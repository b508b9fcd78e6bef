//! The options that say which world a command means. The comments on them are the text of `--help`.

use std::path::PathBuf;

use clap::Args;

pub const DEFAULT_PLAY_ADDRESS: &str = "127.0.0.1:7777";

/// How a command finds a running world.
#[derive(Args, Clone, Default)]
pub struct WorldArgs {
    /// The world's data folder
    #[arg(long, value_name = "DIR", env = "DEE_DATA")]
    pub data: Option<PathBuf>,
    /// The manager's address, which `dee status` shows as `join`, and those of any standbys
    #[arg(long, value_name = "ADDR[,ADDR]", env = "DEE_JOIN", value_delimiter = ',', value_parser = host_and_port)]
    pub join: Vec<String>,
    /// A file that holds the cluster secret [default: `token` in the data folder]
    #[arg(long, value_name = "FILE", env = "DEE_SECRET_FILE")]
    pub secret_file: Option<PathBuf>,
    /// The cluster secret itself
    #[arg(long, env = "DEE_TOKEN", hide_env_values = true, conflicts_with = "secret_file")]
    pub token: Option<String>,
    /// A file from `dee credential`, in place of the cluster secret
    #[arg(long, value_name = "FILE", env = "DEE_CREDENTIAL", conflicts_with_all = ["secret_file", "token"])]
    pub credential: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
#[error("write HOST:PORT, such as {DEFAULT_PLAY_ADDRESS}")]
pub struct NotHostAndPort;

/// A `HOST:PORT` that is to be looked up later, and perhaps often.
pub fn host_and_port(text: &str) -> Result<String, NotHostAndPort> {
    let text = text.trim();
    let well_formed =
        text.rsplit_once(':').is_some_and(|(host, port)| !host.is_empty() && port.parse::<u16>().is_ok());
    well_formed.then(|| text.to_owned()).ok_or(NotHostAndPort)
}
