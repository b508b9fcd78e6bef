//! `dee check`: every error in a game, and a table of its models.

use std::path::Path;

use anyhow::{Result, anyhow};
use dee_compiler::{Diagnostic, Folder, ModelReport};
use dee_conceptual::survey;
use dee_model::value::vector_to_json;
use dee_sim::{Cluster, Options, SimError};
use serde_json::json;
use tracing::subscriber::{NoSubscriber, with_default};

use crate::game::load_error;
use crate::output::{self, Output};

pub(crate) fn run(game: &Path, output: Output) -> Result<()> {
    let (errors, models) = match Folder::read(game) {
        Ok(folder) => find_errors(folder)?,
        Err(errors) => (errors, Vec::new()),
    };
    let report = json!({ "errors": errors, "assets": models.iter().map(to_json).collect::<Vec<_>>() });
    let table = (!models.is_empty())
        .then(|| output::table(["MODEL", "TRIANGLES", "SIZE", "CLIPS"], models.iter().map(row)));
    if errors.is_empty() {
        output.report(
            &report,
            output::lines(table.into_iter().chain([format!("{}: no errors", game.display())])),
        );
        return Ok(());
    } else if output.json || table.is_some() {
        output.report(&report, table.unwrap_or_default());
    }
    Err(load_error(game, &errors))
}

/// What reading a game finds or, if that is nothing, what keeps a new world of it from starting.
fn find_errors(folder: Folder) -> Result<(Vec<Diagnostic>, Vec<ModelReport>)> {
    let (errors, models) = survey(&folder);
    if !errors.is_empty() {
        return Ok((errors, models));
    }
    // That world's log would only bury the report.
    match with_default(NoSubscriber::new(), || Cluster::start(folder, Options::default())) {
        Ok(_) => Ok((errors, models)),
        Err(SimError::Content(errors)) => Ok((errors, models)),
        Err(error) => Err(anyhow!("the game's world could not be started: {error}")),
    }
}

fn to_json(model: &ModelReport) -> serde_json::Value {
    json!({
        "path": model.name,
        "triangles": model.triangles,
        "min": vector_to_json(model.min),
        "max": vector_to_json(model.max),
        "clips": model.clips.iter().map(|(name, _)| name).collect::<Vec<_>>(),
        "bones": model.bones,
    })
}

fn row(model: &ModelReport) -> [String; 4] {
    let size = model.max - model.min;
    let clips: Vec<_> =
        model.clips.iter().map(|(name, _)| if name.is_empty() { "(unnamed)" } else { name }).collect();
    let size = format!("{:.2} x {:.2} x {:.2} m", size.x, size.y, size.z);
    [model.name.clone(), model.triangles.to_string(), size, clips.join(", ")]
}
