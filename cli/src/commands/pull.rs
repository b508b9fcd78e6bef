//! `dee pull`: writes a world's live content into a folder, without losing what only that folder has.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use dee_admin_protocol::RulesRequest;
use dee_admin_protocol::versions::Pull;
use dee_compiler::{Folder, GAME_FOLDERS};
use dee_conceptual::Conflict;
use dee_model::asset::Hash;
use dee_operator::{Operator, WorldArgs, reply};
use serde_json::json;

use crate::game::load_error;
use crate::output::{self, Output};

const SETTINGS: &str = "game.toml";

type Files = BTreeMap<String, Bytes>;

pub(crate) fn run(dir: &Path, world: &WorldArgs, output: Output) -> Result<()> {
    let mut operator = Operator::find(world)?;
    fs::create_dir_all(dir).with_context(|| format!("cannot make the folder {}", dir.display()))?;
    let (source, local) = (dee_operator::source_of(dir)?, read_game(dir)?);
    let pull = reply!(operator.rules(RulesRequest::Pull { source: source.clone() })?, Pull);
    let plan = Plan::new(&pull, local.as_ref());
    let outcome = plan.apply(dir, local.as_ref())?;
    operator
        .rules(RulesRequest::Pulled { source, version: pull.version })
        .context("the files are written, but the world has not heard so; pull again")?;

    let Outcome { written, removed, saved } = &outcome;
    let heading = format!("{} has content version {}", dir.display(), pull.version);
    let counts = format!("{} written, {} removed", output::count(written.len(), "file"), removed.len());
    let kept = plan.kept.iter().map(|path| format!("  {path} keeps your changes, which are not live yet"));
    let copies = saved.iter().map(|(path, copy)| {
        let why =
            plan.conflicts.get(path).map_or("it is not what the world has".to_owned(), Conflict::to_string);
        format!("  your {path} is saved as {copy}, since {why}")
    });
    let report = json!({
        "content_version": pull.version,
        "written": written,
        "removed": removed,
        "kept": plan.kept,
        "saved": saved,
    });
    output.report(
        &report,
        output::lines([format!("{heading}: {counts}")].into_iter().chain(kept).chain(copies)),
    );
    Ok(())
}

/// The game that is in the folder, if one is.
fn read_game(dir: &Path) -> Result<Option<Folder>> {
    if dir.join(SETTINGS).exists() {
        return Folder::read(dir).map(Some).map_err(|errors| load_error(dir, &errors));
    }
    match GAME_FOLDERS
        .iter()
        .find(|part| fs::read_dir(dir.join(part)).is_ok_and(|mut it| it.next().is_some()))
    {
        Some(part) => {
            bail!("{} has {part}/ but no {SETTINGS}; pull into a game's folder or a new one", dir.display())
        }
        None => Ok(None),
    }
}

/// What the folder is to hold.
#[derive(Default)]
struct Plan {
    files: Files,
    /// The paths at which the folder's own changes stay.
    kept: Vec<String>,
    conflicts: BTreeMap<String, Conflict>,
    /// What may be replaced without a copy, since the world has had it or it is merged into the new text.
    replaceable: BTreeSet<Hash>,
}

#[derive(Default)]
struct Outcome {
    written: Vec<String>,
    removed: Vec<String>,
    /// Each file that was moved aside, and where to.
    saved: BTreeMap<String, String>,
}

impl Plan {
    fn new(pull: &Pull, local: Option<&Folder>) -> Self {
        let live = Files::from_iter(pull.files.iter().cloned());
        let mut plan =
            Self { files: live.clone(), replaceable: pull.seen.iter().copied().collect(), ..Self::default() };
        let Some((base, local)) = pull.base.as_ref().zip(local) else { return plan };
        let base = BTreeMap::from_iter(base.iter().map(|file| (&*file.path, file)));
        for path in BTreeSet::from_iter(local.files().map(|(path, _)| path).chain(base.keys().copied())) {
            let (ours, theirs, before) = (local.get(path), live.get(path), base.get(path));
            let is_unchanged = |file: Option<&Bytes>| file.map(|it| Hash::of(it)) == before.map(|it| it.hash);
            let merged = match before.map(|file| file.text.as_ref()) {
                _ if ours == theirs || is_unchanged(ours) => Ok(theirs.cloned()),
                _ if is_unchanged(theirs) => Ok(ours.cloned()),
                Some(None) => Err(Conflict::NotText),
                text => dee_conceptual::merge(path, text.flatten(), ours, theirs),
            };
            match merged {
                Ok(merged) => {
                    plan.replaceable.extend(ours.map(|bytes| Hash::of(bytes)));
                    plan.kept.extend((merged.as_ref() != theirs).then(|| path.to_owned()));
                    _ = match merged {
                        Some(bytes) => plan.files.insert(path.to_owned(), bytes),
                        None => plan.files.remove(path),
                    };
                }
                Err(conflict) => _ = plan.conflicts.insert(path.to_owned(), conflict),
            }
        }
        plan
    }

    fn apply(&self, dir: &Path, local: Option<&Folder>) -> Result<Outcome> {
        let bundled = self.bundled_packages(dir);
        let wanted = self.files.iter().filter(|(path, _)| !bundled.iter().any(|it| path.starts_with(it)));
        let gone =
            local.into_iter().flat_map(Folder::files).filter(|(path, _)| !self.files.contains_key(*path));
        let mut steps = Vec::from_iter(wanted.map(|(path, bytes)| (&**path, Some(bytes))));
        steps.extend(gone.map(|(path, _)| (path, None)));
        // A folder that is left half written is then no game.
        steps.sort_by_key(|(path, _)| *path == SETTINGS);
        let linked = local.map(Folder::package_paths).unwrap_or_default();
        for (path, _) in &steps {
            let inner = linked.iter().find_map(|package| Path::new(path).strip_prefix(package).ok());
            let is_inside =
                inner.unwrap_or(Path::new(path)).components().all(|it| matches!(it, Component::Normal(_)));
            ensure!(
                is_inside,
                "{path} would lie outside {}, so nothing is written; pull into a new folder",
                dir.display()
            );
        }
        let mut outcome = Outcome::default();
        for (path, bytes) in steps {
            self.write_file(dir, path, bytes, &mut outcome)
                .with_context(|| format!("cannot write {}", dir.join(path).display()))?;
        }
        Ok(outcome)
    }

    /// The packages that need no files, since this program has the same ones built in. Each ends in a slash.
    fn bundled_packages(&self, dir: &Path) -> Vec<String> {
        let is_bundled = |package: &String| {
            let settings = format!("packages = [{}]", json!(package));
            let (built_in, prefix) =
                (Folder::from_files([(SETTINGS, settings)]).with_bundled_packages(), format!("{package}/"));
            let ours = self
                .files
                .iter()
                .map(|(path, bytes)| (&**path, bytes))
                .filter(|it| it.0.starts_with(&prefix));
            !dir.join(package).exists() && ours.eq(built_in.files().filter(|it| it.0.starts_with(&prefix)))
        };
        let packages = Folder::sharing(self.files.clone()).package_paths();
        packages.into_iter().filter(is_bundled).map(|package| package + "/").collect()
    }

    fn write_file(
        &self,
        dir: &Path,
        path: &str,
        bytes: Option<&Bytes>,
        outcome: &mut Outcome,
    ) -> std::io::Result<()> {
        let file = dir.join(path);
        let old = if file.exists() { Some(fs::read(&file)?) } else { None };
        if old.as_deref() == bytes.map(|bytes| &bytes[..]) {
            return Ok(());
        }
        let needs_copy =
            |old: &Vec<u8>| self.conflicts.contains_key(path) || !self.replaceable.contains(&Hash::of(old));
        if let Some(old) = old.filter(needs_copy) {
            let mut copies =
                (1..).map(|n| if n == 1 { format!("{path}.mine") } else { format!("{path}.mine{n}") });
            let copy = copies.find(|copy| dir.join(copy).symlink_metadata().is_err()).unwrap_or_default();
            fs::write(dir.join(&copy), old)?;
            outcome.saved.insert(path.to_owned(), copy);
        }
        match bytes {
            Some(bytes) => replace(&file, bytes).map(|()| outcome.written.push(path.to_owned())),
            None => fs::remove_file(&file).map(|()| outcome.removed.push(path.to_owned())),
        }
    }
}

/// Writes by renaming, so that a full disk leaves the old file, and through a link, so that the link stays.
fn replace(file: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let target = file.canonicalize().unwrap_or_else(|_| file.to_owned());
    let draft = PathBuf::from_iter([target.parent().unwrap_or(Path::new("")), Path::new(".dee-pull")]);
    draft.parent().map(fs::create_dir_all).transpose()?;
    fs::write(&draft, bytes)?;
    fs::rename(&draft, &target)
}
