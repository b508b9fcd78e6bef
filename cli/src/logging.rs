//! The log on standard error, as text or as one JSON object to a line.

use std::fmt::{self, Debug};
use std::io::IsTerminal;
use std::sync::OnceLock;
use std::time::SystemTime;

use clap::ValueEnum;
use serde_json::json;
use tracing::field::Field;
use tracing::{Event, Subscriber};
use tracing_subscriber::EnvFilter;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

static FORMAT: OnceLock<LogFormat> = OnceLock::new();
static NODE: OnceLock<String> = OnceLock::new();

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum LogFormat {
    Text,
    Json,
}

/// Starts logging what `DEE_LOG` asks for or, without that, what `filter` does.
pub(crate) fn start(format: LogFormat, filter: &str) {
    FORMAT.get_or_init(|| format);
    let filter = EnvFilter::try_from_env("DEE_LOG").unwrap_or_else(|_| filter.into());
    // The HTTP client's own log has services' URLs and headers, which may be secrets.
    let filter = filter.add_directive("ureq=off".parse().expect("it is a directive"));
    let logger = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .log_internal_errors(false);
    match format {
        LogFormat::Text => logger.with_target(false).init(),
        LogFormat::Json => logger.event_format(JsonLines).init(),
    }
}

pub(crate) fn is_json() -> bool {
    FORMAT.get() == Some(&LogFormat::Json)
}

/// Puts this node's name on every JSON line from now on.
pub(crate) fn name_node(name: &str) {
    NODE.get_or_init(|| name.to_owned());
}

struct JsonLines;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N>
    for JsonLines
{
    fn format_event(
        &self,
        _: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let mut line = json!({
            "time": humantime::format_rfc3339_micros(SystemTime::now()).to_string(),
            "level": event.metadata().level().as_str().to_lowercase(),
            "node": NODE.get(),
            "target": event.metadata().target(),
        });
        event
            .record(&mut |field: &Field, value: &dyn Debug| line[field.name()] = format!("{value:?}").into());
        writeln!(writer, "{line}")
    }
}
