//! Finds the packages that a game names and those that they need, and puts each after what it needs.

use dee_script::did_you_mean;
use indexmap::{IndexMap, IndexSet};

use super::folder::{Folder, SETTINGS_FILE};
use super::node::Node;
use super::reader::bundled_packages;
use super::report::{Report, Spot};
use super::toml_file;

/// The file in which a package says what it needs.
pub(super) const MANIFEST_FILE: &str = "package.toml";
const MAX_PACKAGES: usize = 256;

/// Where packages come from.
pub(super) trait Shelf {
    /// The files so far.
    fn folder(&self) -> &Folder;
    /// Adds the package at a path to those files, if there is one.
    fn fetch(&mut self, path: &str);
}

/// A folder that has been read has all that it will have.
impl Shelf for &Folder {
    fn folder(&self) -> &Folder {
        self
    }

    fn fetch(&mut self, _: &str) {}
}

pub(super) fn exists(folder: &Folder, path: &str) -> bool {
    has_manifest(folder, path) || !folder.under(path, "lua").is_empty()
}

pub(super) fn has_manifest(folder: &Folder, path: &str) -> bool {
    folder.get(&format!("{path}/{MANIFEST_FILE}")).is_some()
}

/// What `require` and asset names call the package at a path.
pub(super) fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(super) fn paths(mut folder: &Folder) -> Vec<String> {
    resolve(&mut folder, &Report::default())
}

/// The paths of a game's packages, in the order in which they load.
pub(super) fn resolve(shelf: &mut dyn Shelf, report: &Report) -> Vec<String> {
    let listed = list(toml_file::parse(shelf.folder(), SETTINGS_FILE, report).get("packages"), report);
    let mut resolver = Resolver { shelf, report, listed, begun: IndexSet::new(), ordered: Vec::new() };
    for (path, spot) in resolver.listed.clone() {
        resolver.add(&[path], &spot);
    }
    resolver.ordered
}

fn list(node: Option<&Node>, report: &Report) -> IndexMap<String, Spot> {
    let path = |node: &Node| match node.text(report)?.trim_start_matches("./").trim_end_matches('/') {
        "" | "." | ".." | "rules" => {
            node.wrong(report, "a bundled package or a folder apart from the game's own rules")
        }
        path => Some((path.to_owned(), node.spot.clone())),
    };
    node.and_then(|node| node.list(report)).unwrap_or_default().into_iter().filter_map(path).collect()
}

struct Resolver<'a> {
    shelf: &'a mut dyn Shelf,
    report: &'a Report,
    listed: IndexMap<String, Spot>,
    begun: IndexSet<String>,
    ordered: Vec<String>,
}

impl Resolver<'_> {
    /// Adds the first of these that exists, after what it needs.
    fn add(&mut self, candidates: &[String], spot: &Spot) {
        for path in candidates {
            if self.begun.contains(path) {
                return;
            } else if self.begun.len() == MAX_PACKAGES {
                return self.report.note(spot, format!("a game may have at most {MAX_PACKAGES} packages"));
            }
            self.shelf.fetch(path);
            if exists(self.shelf.folder(), path) {
                self.begun.insert(path.clone());
                self.add_needs(path);
                return self.ordered.push(path.clone());
            }
        }
        let path = candidates.last().map_or("", String::as_str);
        let hint = did_you_mean(path, bundled_packages());
        let why = format!("the package {path:?} is neither bundled nor a folder with Lua files in it{hint}");
        self.report.note(spot, why);
    }

    /// A need is met by a package of that name that the game has, or else by the one beside this.
    fn add_needs(&mut self, path: &str) {
        if !has_manifest(self.shelf.folder(), path) {
            return;
        }
        let manifest = toml_file::parse(self.shelf.folder(), &format!("{path}/{MANIFEST_FILE}"), self.report);
        manifest.keys(self.report, &["description", "needs"]);
        manifest.get("description").map(|description| description.text(self.report));
        for (need, spot) in list(manifest.get("needs"), self.report) {
            let known = self.listed.keys().chain(&self.begun).find(|known| name_of(known) == need).cloned();
            let beside = path.rsplit_once('/').map(|(parent, _)| format!("{parent}/{need}"));
            self.add(&Vec::from_iter(known.into_iter().chain(beside).chain([need])), &spot);
        }
    }
}
