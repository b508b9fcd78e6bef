//! The sandbox, driven as the rules drive it.

mod escapes;
mod library;
mod locals;
mod patterns;
mod read_only;
mod untrusted;
mod values;

use dee_model::value::Value;
use dee_script::{Budget, Sandbox, ScriptError, to_value};

/// Runs a chunk as the file `rules/a.lua`, under a handler's budget.
fn run_in(sandbox: &Sandbox, source: &str) -> Result<Value, ScriptError> {
    let chunk = sandbox.compile("rules/a.lua", source).unwrap();
    sandbox.run(Budget::HANDLER, || to_value(sandbox.lua(), &chunk.call(())?))
}

#[track_caller]
fn run(source: &str) -> Value {
    run_in(&Sandbox::new(), source).unwrap_or_else(|fault| panic!("{source}\n{fault}"))
}

#[track_caller]
fn failure(source: &str) -> String {
    run_in(&Sandbox::new(), source).expect_err(source).diagnostic.to_string()
}
