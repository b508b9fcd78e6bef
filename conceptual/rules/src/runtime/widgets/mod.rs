//! Runs a screen's `draw`, and reads the tables that it returns straight into widgets.
//!
//! This runs for every change to every open screen, so it makes no copy of the tables, and words no message unless
//! there is a mistake.

mod content;
mod controls;
mod entries;
mod mask;
mod reuse;
mod style;

use dee_compiler::{ScreenDeclaration, ScreenTitle};
use dee_model::ids::EntityId;
use dee_model::value::Value;
use dee_model::widget::{MAX_WIDGET_DEPTH, MAX_WIDGETS, Widget, WidgetKind, WidgetStyle};
use dee_script::{Fingerprints, charge, did_you_mean, to_lua};
use mlua::{Function, IntoLua, Lua, MultiValue, Value as LuaValue};

use self::entries::{Entries, Mistake, Result, items, shown};
pub(crate) use self::reuse::DrawMemo;
use self::reuse::{KeptWidgets, Reuse, Size};
use self::style::STYLE_KEYS;
use super::context::HandlerContext;
use super::handles::Handle;
use super::{Runtime, options};
use crate::limits::MAX_SCREEN_BYTES;
use crate::state::Read;

/// The instructions that reading one widget counts as.
const WIDGET_COST: u64 = 100;
const MAX_GRID_COLUMNS: f64 = 100.0;

#[derive(Clone, Copy)]
enum Kind {
    Row,
    Column,
    Grid,
    Scroll,
    Tabs,
    Stack,
    Text,
    Image,
    Model,
    Meter,
    Minimap,
    Compass,
    Button,
    Input,
    Slider,
    Choice,
    Slot,
}

/// Each kind with its key, and the keys that it has besides [`STYLE_KEYS`].
const KINDS: [(&str, Kind, &[&str]); 17] = [
    ("text", Kind::Text, &["field", "entity"]),
    ("row", Kind::Row, &[]),
    ("column", Kind::Column, &[]),
    ("grid", Kind::Grid, &["columns"]),
    ("scroll", Kind::Scroll, &[]),
    ("tabs", Kind::Tabs, &[]),
    ("stack", Kind::Stack, &[]),
    ("image", Kind::Image, &[]),
    ("model", Kind::Model, &[]),
    ("meter", Kind::Meter, &["max", "label", "field", "entity"]),
    ("minimap", Kind::Minimap, &["marks"]),
    ("compass", Kind::Compass, &["marks"]),
    ("button", Kind::Button, &["verb", "entity", "args", "content"]),
    (
        "input",
        Kind::Input,
        &["label", "value", "placeholder", "max_length", "lines", "verb", "entity", "args"],
    ),
    ("slider", Kind::Slider, &["label", "value", "min", "max", "step", "verb", "entity", "args"]),
    ("choice", Kind::Choice, &["label", "value", "options", "verb", "entity", "args"]),
    ("slot", Kind::Slot, &["label", "group", "content", "press", "verb", "entity", "args"]),
];

/// What is being drawn, and for whom.
pub(crate) struct Subject<'a> {
    pub(crate) screen: &'a str,
    /// The avatar whose screen it is, or the entity whose sign.
    pub(crate) owner: EntityId,
    /// A sign has none, since it is drawn once for all.
    pub(crate) viewer: Option<EntityId>,
    pub(crate) args: &'a [Value],
}

#[derive(Default)]
pub(crate) struct Drawing {
    pub(crate) title: Option<String>,
    /// It has blanks where widgets are `kept` from the last draw.
    pub(crate) root: Option<Widget>,
    pub(crate) kept: KeptWidgets,
    pub(crate) memo: DrawMemo,
}

/// Runs a screen's functions, inside a read-only transaction.
pub(crate) fn draw(
    runtime: &Runtime,
    lua: &Lua,
    screen: &ScreenDeclaration,
    subject: &Subject,
    memo: DrawMemo,
) -> mlua::Result<Drawing> {
    let version = runtime.context.read(|state| Ok(state.schema().catalog.version))?;
    let mut reader = Reader::new(runtime, lua, subject, Reuse::new(memo, version, subject.args));
    let title = match &screen.title {
        Some(ScreenTitle::Text(title)) => Some(title.clone()),
        Some(ScreenTitle::Computed(title)) => {
            reader.run(title, |reader, given| reader.text(given, "a title"))?
        }
        None => None,
    };
    let root = reader.run(&screen.draw, |reader, given| reader.widget(given, 1, None))?;
    let (memo, kept) = reader.reuse.finish();
    let (mut drawing, mut is_masked) = (Drawing { title, root, kept, memo }, false);
    // Staff read hidden names, so a change of role matters too.
    runtime.context.note(subject.viewer.map(Read::Account))?;
    runtime.speech.mask(reader.size.bytes, subject.viewer, |mask| {
        is_masked = true;
        mask::drawing(mask, &mut drawing);
    })?;
    // Names are hidden after the tables are read, so such a screen keeps nothing, and leaves nothing to keep.
    match is_masked {
        true if !drawing.kept.is_empty() => draw(runtime, lua, screen, subject, DrawMemo::default()),
        true => Ok(Drawing { memo: DrawMemo::default(), ..drawing }),
        false => Ok(drawing),
    }
}

struct Reader<'a> {
    lua: &'a Lua,
    context: &'a HandlerContext,
    subject: &'a Subject<'a>,
    /// Its widgets, and the bytes of its texts and values, so far.
    size: Size,
    fingerprints: Fingerprints,
    reuse: Reuse,
}

impl<'a> Reader<'a> {
    fn new(runtime: &'a Runtime, lua: &'a Lua, subject: &'a Subject<'a>, reuse: Reuse) -> Self {
        Self {
            lua,
            context: &runtime.context,
            subject,
            size: Size::default(),
            fingerprints: Fingerprints::default(),
            reuse,
        }
    }

    /// Calls one of the screen's functions and reads what it returns, unless that is nothing. After a mistake it does
    /// so again, slowly, to learn the line that made the table which has it.
    fn run<T>(
        &mut self,
        function: &Function,
        read: fn(&mut Self, &LuaValue) -> Result<T>,
    ) -> mlua::Result<Option<T>> {
        let first = match self.attempt(function, read)? {
            Ok(result) => return Ok(result),
            Err(mistake) => mistake,
        };
        self.size = Size::default();
        self.reuse.forget();
        dee_script::record_table_origins(|| {
            let mistake = self.attempt(function, read)?.err().unwrap_or(first);
            let info = function.info();
            let declared = || Some((info.short_src?, info.line_defined? as u32));
            let made = mistake.table().and_then(dee_script::table_origin).or_else(declared);
            let place = made.map(|(file, line)| format!("{file}:{line}: ")).unwrap_or_default();
            Err(mlua::Error::runtime(format!("{place}{}", mistake.describe())))
        })
    }

    fn attempt<T>(
        &mut self,
        function: &Function,
        read: fn(&mut Self, &LuaValue) -> Result<T>,
    ) -> mlua::Result<Result<Option<T>>> {
        let (lua, subject) = (self.lua, self.subject);
        let viewer = subject.viewer.map(Handle::Entity).into_lua(lua);
        let args = [viewer].into_iter().chain(subject.args.iter().map(|arg| to_lua(lua, arg)));
        let given: LuaValue = dee_script::call(lua, function, args.collect::<mlua::Result<MultiValue>>()?)?;
        self.fingerprints = Fingerprints::of(lua, &given)?;
        let is_nothing = matches!(given, LuaValue::Nil | LuaValue::Boolean(false));
        Ok(if is_nothing { Ok(None) } else { read(self, &given).map(Some) })
    }

    /// A child of `tabs` has a title, which is added to `tab_titles`.
    fn widget(
        &mut self,
        given: &LuaValue,
        depth: usize,
        tab_titles: Option<&mut Vec<String>>,
    ) -> Result<Widget> {
        let fingerprint =
            given.as_table().filter(|_| tab_titles.is_none()).and_then(|it| self.fingerprints.get(it));
        let kept = self.context.read(|state| Ok(fingerprint.and_then(|it| self.reuse.keep(it, state))))?;
        if let Some(kept) = kept {
            self.size.widgets += kept.widgets - 1;
            return self
                .count_widget()
                .and_then(|()| self.count_bytes(kept.bytes))
                .map(|()| Widget::default());
        }
        let (before, mark) = (self.size, self.context.read(|state| Ok(state.reads.mark()))?);
        self.reuse.enter();
        let widget = self.read_widget(given, depth, tab_titles)?;
        let size =
            Size { widgets: self.size.widgets - before.widgets, bytes: self.size.bytes - before.bytes };
        self.context.read(|state| {
            state.reads.with_since(mark, |reads| self.reuse.leave(fingerprint, size, reads));
            Ok(())
        })?;
        Ok(widget)
    }

    fn read_widget(
        &mut self,
        given: &LuaValue,
        depth: usize,
        tab_titles: Option<&mut Vec<String>>,
    ) -> Result<Widget> {
        self.count_widget()?;
        match given {
            _ if depth > MAX_WIDGET_DEPTH => {
                Err(Mistake::new(format!("widgets may nest at most {MAX_WIDGET_DEPTH} deep")))
            }
            LuaValue::Table(_) => {
                self.table(given, depth, tab_titles).map_err(|mistake| mistake.inside(given))
            }
            _ if tab_titles.is_some() => Err(Mistake::new("a tab is a table with a \"title\"")),
            _ => Ok(Widget {
                kind: WidgetKind::Text(self.text(given, "a widget")?, None),
                ..Widget::default()
            }),
        }
    }

    fn table(
        &mut self,
        given: &LuaValue,
        depth: usize,
        tab_titles: Option<&mut Vec<String>>,
    ) -> Result<Widget> {
        let entries = &mut Entries::new(self.lua, given, "a widget")?;
        if let Some(titles) = tab_titles {
            titles.push(
                self.optional_text(entries, "title")?
                    .ok_or_else(|| Mistake::new("a tab needs a \"title\""))?,
            );
        }
        let (key, kind, own_keys) = kind_of(entries)?;
        let given = &entries.take_raw(key).expect("the kind is one of its keys");
        let mut titles = Vec::new();
        let children = match kind {
            Kind::Row | Kind::Column | Kind::Grid | Kind::Scroll | Kind::Stack => {
                self.children(given, key, depth, None)?
            }
            Kind::Tabs => self.children(given, key, depth, Some(&mut titles))?,
            Kind::Button | Kind::Slot => self.content(entries, depth)?,
            _ => Vec::new(),
        };
        let is_text = matches!(kind, Kind::Text | Kind::Button | Kind::Input | Kind::Choice | Kind::Slider);
        let style = if entries.is_empty() { None } else { Some(style::read(self, entries, is_text)?) };
        entries.check_keys(key, own_keys, STYLE_KEYS)?;
        let kind = match kind {
            Kind::Row => WidgetKind::Row,
            Kind::Column => WidgetKind::Column,
            Kind::Grid => {
                let columns = entries.number("columns", 1.0..=MAX_GRID_COLUMNS)?;
                WidgetKind::Grid(columns.ok_or_else(|| Mistake::new("a grid needs \"columns\""))? as u16)
            }
            Kind::Scroll => WidgetKind::Scroll,
            Kind::Tabs => WidgetKind::Tabs(titles),
            Kind::Stack => WidgetKind::Stack,
            Kind::Text => content::text(self, given, entries)?,
            Kind::Image => WidgetKind::Image(self.image(given)?),
            Kind::Model => content::model(self, given)?,
            Kind::Meter => content::meter(self, given, entries)?,
            Kind::Minimap => content::minimap(self, given, entries)?,
            Kind::Compass => WidgetKind::Compass(content::marks(self, entries)?),
            Kind::Button => controls::button(self, given, entries)?,
            Kind::Input => controls::input(self, given, entries)?,
            Kind::Slider => controls::slider(self, given, entries)?,
            Kind::Choice => controls::choice(self, given, entries)?,
            Kind::Slot => controls::slot(self, given, entries)?,
        };
        Ok(Widget { kind, style: style.filter(|it| *it != WidgetStyle::default()).map(Box::new), children })
    }

    fn children(
        &mut self,
        list: &LuaValue,
        key: &str,
        depth: usize,
        mut tab_titles: Option<&mut Vec<String>>,
    ) -> Result<Vec<Widget>> {
        let listed = items(self.lua, list, key)?;
        self.reuse.expect_children(listed.len());
        let mut children = Vec::with_capacity(listed.len());
        for (index, child) in listed {
            let child = self.widget(&child, depth + 1, tab_titles.as_deref_mut());
            children.push(child.map_err(|mistake| mistake.under(format_args!("{key}[{index}]")))?);
        }
        Ok(children)
    }

    /// What is drawn within a button or a slot: a list of widgets, or just one.
    fn content(&mut self, entries: &mut Entries, depth: usize) -> Result<Vec<Widget>> {
        let Some(given) = entries.take("content") else { return Ok(Vec::new()) };
        if given.is_table() && items(self.lua, &given, "content").is_ok() {
            return self.children(&given, "content", depth, None);
        }
        self.reuse.expect_children(1);
        Ok(vec![self.widget(&given, depth + 1, None).map_err(|mistake| mistake.under("content"))?])
    }

    /// Text for a player. A number will do, as it does for `..`.
    fn text(&mut self, given: &LuaValue, what: &str) -> Result<String> {
        let text = match given {
            LuaValue::String(text) => {
                text.to_str().map_err(|_| Mistake::new("text must be UTF-8"))?.to_owned()
            }
            LuaValue::Integer(integer) => integer.to_string(),
            LuaValue::Number(number) => number.to_string(),
            _ => {
                return Err(Mistake::new(format!(
                    "{what} cannot be {}; text is a string",
                    shown(self.lua, given)
                )));
            }
        };
        self.count_bytes(text.len()).map(|()| text)
    }

    fn optional_text(&mut self, entries: &mut Entries, key: &str) -> Result<Option<String>> {
        entries.take(key).map(|given| self.text(&given, key)).transpose()
    }

    fn image(&self, given: &LuaValue) -> Result<String> {
        let name = options::text_argument(self.lua, given, "image")?;
        self.context.read(|state| Ok(state.schema().assets.image_named(&name)?))?;
        Ok(name)
    }

    fn count_widget(&mut self) -> Result<()> {
        self.size.widgets += 1;
        if self.size.widgets > MAX_WIDGETS {
            return Err(Mistake::new(format!("a screen may have at most {MAX_WIDGETS} widgets")));
        }
        Ok(charge(WIDGET_COST)?)
    }

    fn count_bytes(&mut self, bytes: usize) -> Result<()> {
        self.size.bytes += bytes;
        if self.size.bytes > MAX_SCREEN_BYTES {
            return Err(Mistake::new(format!(
                "a screen may have at most {MAX_SCREEN_BYTES} bytes of text and values"
            )));
        }
        Ok(())
    }
}

/// The one key of a widget that says what it is.
fn kind_of(entries: &Entries) -> Result<(&'static str, Kind, &'static [&'static str])> {
    let mut kinds = entries.keys().filter_map(|key| KINDS.iter().find(|kind| kind.0.as_bytes() == key));
    match (kinds.next(), kinds.next()) {
        (Some(kind), None) => Ok(*kind),
        (Some((one, ..)), Some((other, ..))) => {
            let (one, other) = (one.min(other), one.max(other));
            Err(Mistake::new(format!("a widget is of one kind, but this has both \"{one}\" and \"{other}\"")))
        }
        (None, _) => {
            let names = KINDS.map(|(name, ..)| name);
            let is_known =
                |key: &str| STYLE_KEYS.contains(&key) || KINDS.iter().any(|it| it.2.contains(&key));
            let unknown = entries.keys().map(String::from_utf8_lossy).filter(|key| !is_known(key));
            Err(Mistake::new(
                match unknown.min_by_key(|key| (did_you_mean(key, names).is_empty(), key.clone())) {
                    Some(key) => format!(
                        "there is no widget \"{key}\"{}",
                        options::hint(&key, "the kinds are", &names)
                    ),
                    None => format!("a widget needs one of the keys {}", names.join(", ")),
                },
            ))
        }
    }
}
