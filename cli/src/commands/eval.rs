//! `dee eval`: one chunk of Lua, or a prompt at which each chunk is a transaction.

use std::io::IsTerminal;

use anyhow::{Result, ensure};
use dee_admin_protocol::RulesRequest;
use dee_operator::{Operator, WorldArgs, reply};
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;
use serde_json::Value as Json;

use crate::output::{self, Output};

/// How Lua's parser ends its message when the chunk stops in the middle of something.
const UNFINISHED: &str = "near <eof>";

pub(crate) fn run(lua: Option<&str>, world: &WorldArgs, output: Output) -> Result<()> {
    let mut operator = Operator::find(world)?;
    match lua {
        Some(lua) => _ = output::say(operator.eval(lua)?.to_json()),
        None => prompt(&mut operator, output)?,
    }
    Ok(())
}

fn prompt(operator: &mut Operator, output: Output) -> Result<()> {
    let interactive = std::io::stdin().is_terminal();
    if interactive {
        output::note("Each line is one transaction in the live world. Ctrl-D ends.");
    }
    let mut editor = DefaultEditor::new()?;
    let (mut chunk, mut results, mut failures) = (String::new(), Vec::new(), 0);
    loop {
        let mark = if chunk.is_empty() { "> " } else { ">> " };
        match editor.readline(if interactive && !output.json { mark } else { "" }) {
            Ok(line) if chunk.is_empty() && line.trim().is_empty() => continue,
            Ok(line) => chunk += &(line + "\n"),
            Err(ReadlineError::Interrupted) => {
                chunk.clear();
                continue;
            }
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(error.into()),
        }
        match operator.send_to_rules(RulesRequest::Eval(chunk.clone()))? {
            Ok(value) => {
                let value = reply!(value, Value).to_json();
                if output.json {
                    results.push(value);
                } else {
                    ensure!(output::say(value), "the output has been closed, so no more chunks were run");
                }
            }
            Err(error) if error.detail.trim_end().ends_with(UNFINISHED) => continue,
            Err(error) => {
                output::note(error);
                failures += 1;
            }
        }
        editor.add_history_entry(std::mem::take(&mut chunk).trim_end())?;
    }
    if output.json {
        output::say(Json::Array(results));
    }
    ensure!(chunk.is_empty(), "the input ended in the middle of a chunk, which was not run");
    ensure!(interactive || failures == 0, "{} failed", output::count(failures, "chunk"));
    Ok(())
}
