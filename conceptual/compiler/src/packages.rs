//! Finds the packages that a game names and those that they need, and puts each after what it needs.

use dee_script::did_you_mean;
use indexmap::{IndexMap, IndexSet};

use crate::source::bundled::bundled_packages;
use crate::source::files::Files;
use crate::source::kinds::{MANIFEST_FILE, SETTINGS_FILE};
use crate::tree::location::KeyPath;
use crate::tree::node::ValueNode;
use crate::tree::report::Report;
use crate::tree::toml_file;

const MAX_PACKAGES: usize = 256;

/// Where packages come from.
pub(crate) trait PackageSource {
    /// The files so far.
    fn folder(&self) -> &Files;
    /// Adds the package at a path to those files, if there is one.
    fn fetch(&mut self, path: &str);
}

/// A folder that has been read already has all its packages.
impl PackageSource for &Files {
    fn folder(&self) -> &Files {
        self
    }

    fn fetch(&mut self, _: &str) {}
}

pub(crate) fn exists(folder: &Files, path: &str) -> bool {
    has_manifest(folder, path) || !folder.under(path, "lua").is_empty()
}

pub(crate) fn has_manifest(folder: &Files, path: &str) -> bool {
    folder.get(&format!("{path}/{MANIFEST_FILE}")).is_some()
}

/// What `require` and asset names call the package at a path.
pub(crate) fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(crate) fn paths(mut folder: &Files) -> Vec<String> {
    resolve(&mut folder, &Report::default())
}

/// The paths of a game's packages, in the order in which they load.
pub(crate) fn resolve(source: &mut dyn PackageSource, report: &Report) -> Vec<String> {
    let listed = list(toml_file::parse(source.folder(), SETTINGS_FILE, report).get("packages"), report);
    let mut resolver = Resolver { source, report, listed, begun: IndexSet::new(), ordered: Vec::new() };
    for (path, key_path) in resolver.listed.clone() {
        resolver.add(&[path], &key_path);
    }
    resolver.ordered
}

fn list(node: Option<&ValueNode>, report: &Report) -> IndexMap<String, KeyPath> {
    let path = |node: &ValueNode| match node.text(report)?.trim_start_matches("./").trim_end_matches('/') {
        "" | "." | ".." | "rules" => {
            node.wrong(report, "a bundled package or a folder apart from the game's own rules")
        }
        path => Some((path.to_owned(), node.key_path.clone())),
    };
    node.and_then(|node| node.list(report)).unwrap_or_default().into_iter().filter_map(path).collect()
}

struct Resolver<'a> {
    source: &'a mut dyn PackageSource,
    report: &'a Report,
    listed: IndexMap<String, KeyPath>,
    begun: IndexSet<String>,
    ordered: Vec<String>,
}

impl Resolver<'_> {
    /// Adds the first of these that exists, after what it needs.
    fn add(&mut self, candidates: &[String], key_path: &KeyPath) {
        for path in candidates {
            if self.begun.contains(path) {
                return;
            } else if self.begun.len() == MAX_PACKAGES {
                return self
                    .report
                    .note(key_path, format!("a game may have at most {MAX_PACKAGES} packages"));
            }
            self.source.fetch(path);
            if exists(self.source.folder(), path) {
                self.begun.insert(path.clone());
                self.add_needs(path);
                return self.ordered.push(path.clone());
            }
        }
        let path = candidates.last().map_or("", String::as_str);
        let hint = did_you_mean(path, bundled_packages());
        let why = format!("the package {path:?} is neither bundled nor a folder with Lua files in it{hint}");
        self.report.note(key_path, why);
    }

    /// A need is met by a package of that name that the game has, or else by the one beside this.
    fn add_needs(&mut self, path: &str) {
        if !has_manifest(self.source.folder(), path) {
            return;
        }
        let manifest =
            toml_file::parse(self.source.folder(), &format!("{path}/{MANIFEST_FILE}"), self.report);
        manifest.keys(self.report, &["description", "needs"]);
        manifest.get("description").map(|description| description.text(self.report));
        for (need, key_path) in list(manifest.get("needs"), self.report) {
            let known = self.listed.keys().chain(&self.begun).find(|known| name_of(known) == need).cloned();
            let beside = path.rsplit_once('/').map(|(parent, _)| format!("{parent}/{need}"));
            self.add(&Vec::from_iter(known.into_iter().chain(beside).chain([need])), &key_path);
        }
    }
}
