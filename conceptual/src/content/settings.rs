//! Reads `game.toml`.

use dee_protocol::catalog::World;
use dee_protocol::ids::WorldId;
use dee_protocol::limits::MAX_COORDINATE_M;
use dee_protocol::value::{Key, Value};
use dee_script::{Diagnostic, did_you_mean};
use indexmap::IndexMap;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::folder::{Folder, SETTINGS_FILE, bundled_packages};
use super::model::Origin;
use super::node::{Data, Node};
use super::not_yet;
use super::report::{Report, Spot};

/// The world that every game has.
pub(super) const MAIN: &str = "main";
const DEFAULT_TITLE: &str = "DEE";

/// A ghost band must fit well inside a zone, and a zone inside a physics tile.
const ZONE_SIZE_M: std::ops::RangeInclusive<f64> = 8.0..=1024.0;
const MAX_GRAVITY_M_S2: f64 = 1000.0;
const MAX_VIEW_DISTANCE_M: f64 = 2000.0;
/// A client watches the square of this many zones in each direction.
const MAX_VIEW_ZONES: f64 = 32.0;

pub(super) struct Settings {
    pub(super) title: String,
    pub(super) avatar: Option<(String, Spot)>,
    pub(super) packages: Vec<String>,
    pub(super) worlds: IndexMap<String, World>,
}

/// The settings, with the default in place of any that is wrong.
pub(super) fn read(folder: &Folder, report: &Report) -> Settings {
    let root = parse(folder, report);
    root.keys(report, &["title", "avatar", "packages", "worlds"], &[]);
    let mut worlds = IndexMap::from([(MAIN.to_owned(), World::new(WorldId::MAIN, MAIN))]);
    for (name, node) in root.get("worlds").map(|node| node.named(report)).unwrap_or_default() {
        worlds.insert(name.to_owned(), world(name, node, report));
    }
    let packages =
        packages(&root, report).into_iter().filter(|(path, spot)| package_exists(folder, path, spot, report));
    Settings {
        title: root.get("title").and_then(|node| node.text(report)).unwrap_or(DEFAULT_TITLE).to_owned(),
        avatar: root.get("avatar").and_then(|node| Some((node.text(report)?.to_owned(), node.spot.clone()))),
        packages: packages.map(|(path, _)| path).collect(),
        worlds,
    }
}

pub(super) fn package_paths(folder: &Folder) -> Vec<String> {
    let unheard = Report::new(folder);
    packages(&parse(folder, &unheard), &unheard).into_iter().map(|(path, _)| path).collect()
}

fn packages(root: &Node, report: &Report) -> IndexMap<String, Spot> {
    let items = root.get("packages").and_then(|node| node.list(report)).unwrap_or_default();
    let path = |node: &Node| match node.text(report)?.trim_start_matches("./").trim_end_matches('/') {
        "" | "." | ".." | "rules" => {
            node.wrong(report, "a bundled package or a folder apart from the game's own rules")
        }
        path => Some((path.to_owned(), node.spot.clone())),
    };
    items.into_iter().filter_map(path).collect()
}

fn package_exists(folder: &Folder, path: &str, spot: &Spot, report: &Report) -> bool {
    let exists = !folder.under(path, "lua").is_empty();
    if !exists {
        let hint = did_you_mean(path, bundled_packages());
        report.note(
            spot,
            format!("the package {path:?} is neither bundled nor a folder with Lua files in it{hint}"),
        );
    }
    exists
}

fn world(name: &str, node: &Node, report: &Report) -> World {
    let default = World::new(WorldId::MAIN, name);
    node.keys(report, &["zone_size", "gravity", "ground", "spawn", "view_distance", "template"], &[]);
    if let Some(template) = node.get("template").filter(|template| template.boolean(report) == Some(true)) {
        report.note(&template.spot, not_yet(format_args!("{} = true", template.spot)));
    }
    let vector = |key, limit| node.get(key).and_then(|node| node.vector(report, limit));
    let zone_size = node.number_or(report, "zone_size", ZONE_SIZE_M, default.zone_size);
    let view_limit = MAX_VIEW_DISTANCE_M.min(MAX_VIEW_ZONES * zone_size);
    World {
        zone_size,
        gravity: vector("gravity", MAX_GRAVITY_M_S2).unwrap_or(default.gravity),
        ground: node.boolean_or(report, "ground", default.ground),
        spawn: vector("spawn", MAX_COORDINATE_M).unwrap_or(default.spawn),
        view_distance: node.number_or(report, "view_distance", 1.0..=view_limit, default.view_distance),
        ..default
    }
}

fn parse(folder: &Folder, report: &Report) -> Node {
    let text = folder.text(SETTINGS_FILE).unwrap_or_else(|mistake| {
        report.add(mistake);
        ""
    });
    let source = Source { line_ends: text.match_indices('\n').map(|(at, _)| at).collect() };
    let (table, errors) = DeTable::parse_recoverable(text);
    let mut last_line = 0;
    for error in &errors {
        let line = source.line_at(error.span().map_or(0, |span| span.start));
        // The parser often finds several faults in what is one mistake.
        if std::mem::replace(&mut last_line, line) != line {
            report.add(Diagnostic::new(
                SETTINGS_FILE,
                line,
                format!("this is not valid TOML: {}", error.message()),
            ));
        }
    }
    let data =
        if errors.is_empty() { source.table(table.get_ref(), "") } else { Data::Table(Default::default()) };
    Node { spot: source.spot(0, SETTINGS_FILE), data }
}

struct Source {
    line_ends: Vec<usize>,
}

impl Source {
    fn line_at(&self, offset: usize) -> u32 {
        1 + self.line_ends.partition_point(|end| *end < offset) as u32
    }

    fn spot(&self, offset: usize, subject: &str) -> Spot {
        Spot::new(Origin { file: SETTINGS_FILE.to_owned(), line: self.line_at(offset) }, subject)
    }

    fn table(&self, table: &DeTable<'_>, prefix: &str) -> Data {
        let entry = |(key, value): (&Spanned<std::borrow::Cow<'_, str>>, _)| {
            let name = key.get_ref();
            (Key::Text(name.to_string()), self.node(value, key.span().start, &format!("{prefix}{name}")))
        };
        Data::Table(table.iter().map(entry).collect())
    }

    fn node(&self, value: &Spanned<DeValue<'_>>, offset: usize, subject: &str) -> Node {
        let data = match value.get_ref() {
            DeValue::String(text) => Data::Plain(Value::Text(text.to_string())),
            DeValue::Boolean(boolean) => Data::Plain(Value::Boolean(*boolean)),
            DeValue::Datetime(time) => Data::Plain(Value::Text(time.to_string())),
            DeValue::Float(float) => Data::Plain(Value::Number(float.as_str().parse().unwrap_or(f64::NAN))),
            DeValue::Integer(integer) => Data::Plain(
                i64::from_str_radix(integer.as_str(), integer.radix())
                    .map_or(Value::Number(f64::INFINITY), Value::Integer),
            ),
            DeValue::Table(table) => self.table(table, &format!("{subject}.")),
            DeValue::Array(items) => {
                let item = |(item, index): (&Spanned<_>, i64)| {
                    (Key::Integer(index), self.node(item, item.span().start, &format!("{subject}[{index}]")))
                };
                Data::Table(items.iter().zip(1..).map(item).collect())
            }
        };
        Node { spot: self.spot(offset, subject), data }
    }
}
