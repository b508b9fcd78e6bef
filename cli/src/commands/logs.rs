//! `dee logs` and `dee profile`: the rules' log, their script errors and their handlers' costs.

use std::time::Duration;

use anyhow::{Result, ensure};
use dee_admin_protocol::RulesRequest;
use dee_admin_protocol::debugging::{ErrorGroup, HandlerCost, LogEntry};
use dee_operator::{Operator, WorldArgs, reply};
use serde_json::json;

use crate::output::{self, Output, timestamp};

const FOLLOW_INTERVAL: Duration = Duration::from_millis(100);

pub(crate) fn run(follow: bool, errors: bool, world: &WorldArgs, output: Output) -> Result<()> {
    ensure!(
        !(follow && output.json),
        "--follow never ends, so it cannot print one JSON value; leave out one of the two"
    );
    let mut operator = Operator::find(world)?;
    if errors {
        return show_errors(&mut operator, output);
    } else if follow {
        return follow_log(operator, world);
    }
    let lines = lines_after(&mut operator, 0)?;
    let to_json =
        |line: &LogEntry| json!({ "time": timestamp(line.time), "error": line.error, "text": line.text });
    output.report(&lines.iter().map(to_json).collect(), output::lines(lines.iter().map(to_text)));
    Ok(())
}

fn lines_after(operator: &mut Operator, number: u64) -> Result<Vec<LogEntry>> {
    Ok(reply!(operator.rules(RulesRequest::Logs(number))?, Logs))
}

fn to_text(line: &LogEntry) -> String {
    format!("{} {}{}", timestamp(line.time), if line.error { "error: " } else { "" }, line.text)
}

/// Prints lines until the world stops or nobody reads them, carrying on through restarts of its processes.
fn follow_log(mut operator: Operator, world: &WorldArgs) -> Result<()> {
    dee_os::on_stop_signal(|| std::process::exit(0))?;
    let mut seen = 0;
    loop {
        match lines_after(&mut operator, seen) {
            Ok(lines) if !lines.iter().all(|line| output::say(to_text(line))) => return Ok(()),
            Ok(lines) => seen = lines.last().map_or(seen, |line| line.number),
            Err(_) => operator = Operator::find(world)?,
        }
        std::thread::sleep(FOLLOW_INTERVAL);
    }
}

fn show_errors(operator: &mut Operator, output: Output) -> Result<()> {
    let groups = reply!(operator.rules(RulesRequest::Errors)?, Errors);
    let to_json = |ErrorGroup { handler, message, traceback, count, last }: &ErrorGroup| json!({ "handler": handler, "message": message, "traceback": traceback, "count": count, "last": timestamp(*last) });
    let to_text = |ErrorGroup { handler, message, traceback, count, last }: &ErrorGroup| {
        format!("{count} in {handler}, last at {}\n{message}\n{traceback}\n", timestamp(*last))
    };
    let text = if groups.is_empty() {
        "no script errors".to_owned()
    } else {
        output::lines(groups.iter().map(to_text))
    };
    output.report(&groups.iter().map(to_json).collect(), text);
    Ok(())
}

pub(crate) fn profile(world: &WorldArgs, output: Output) -> Result<()> {
    let costs = reply!(Operator::find(world)?.rules(RulesRequest::Profile)?, Profile);
    let row = |HandlerCost { handler, calls, errors, total_ms, max_ms }: &HandlerCost| {
        let [total, mean, max] =
            [*total_ms, total_ms / *calls.max(&1) as f64, *max_ms].map(|ms| format!("{ms:.3}"));
        [handler.clone(), calls.to_string(), errors.to_string(), total, mean, max]
    };
    let heading = ["HANDLER", "CALLS", "ERRORS", "TOTAL MS", "MEAN MS", "MAX MS"];
    output.report(&json!(costs), output::table(heading, costs.iter().map(row)));
    Ok(())
}
