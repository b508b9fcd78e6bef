//! Checks the names that a function uses against what the game and the engine declare.

use dee_script::{Budget, Diagnostic, contents, did_you_mean};
use mlua::{Table, Value as LuaValue};

use crate::content::{Class, Content, ENGINE_NAMES};
use crate::lint::keys::{entries, unknown_keys};
use crate::lint::value::AbstractValue;
use crate::lua::declare::Registry;
use crate::lua::modules::Modules;
use crate::options::{BODY_REQUESTS, SPAWN_KEYS};
use crate::source::kinds::SETTINGS_FILE;
use crate::tree::location::{KeyPath, SourceLocation};

const LOOK_METHODS: [&str; 4] = ["set", "play", "sound", "say"];
const CAMERA_METHODS: [&str; 2] = ["set", "play"];
/// The methods of a body that answer at once.
const BODY_READERS: [&str; 5] = ["get", "modes", "rider", "riders", "carrier"];
/// The functions of `dee` whose arguments are checked.
const FUNCTIONS: [&str; 16] = [
    "spawn",
    "field_names",
    "find",
    "player",
    "all",
    "count",
    "where",
    "types",
    "world",
    "instance",
    "super",
    "open",
    "close",
    "is_open",
    "camera",
    "request",
];

pub(crate) struct NameChecker<'a> {
    content: &'a Content,
    modules: &'a Modules,
    registry: &'a Registry,
    /// Those functions by value, since a file may have given them other names.
    functions: Vec<(LuaValue, &'static str)>,
}

impl<'a> NameChecker<'a> {
    pub(crate) fn new(
        content: &'a Content,
        modules: &'a Modules,
        registry: &'a Registry,
    ) -> mlua::Result<Self> {
        let globals = content.sandbox.lua().globals();
        let mut functions = vec![(globals.get("require")?, "require")];
        if let LuaValue::Table(dee) = globals.get("dee")? {
            for name in FUNCTIONS {
                functions.push((dee.get(name)?, name));
            }
        }
        Ok(Self { content, modules, registry, functions })
    }

    pub(crate) fn is_class(&self, name: &str) -> bool {
        self.content.classes.contains_key(name)
    }

    pub(crate) fn mistake(&self, at: &Diagnostic, message: String) {
        self.registry.report.add(Diagnostic { message, ..at.clone() });
    }

    /// Notes that a name is missing, unless a file that did not finish may have been about to supply it.
    fn report_missing(&self, at: &Diagnostic, message: String) {
        if self.registry.report.all_finished() {
            self.mistake(at, message);
        }
    }

    /// The classes that an entity may be of. A method may be shared by unrelated classes, and may use what only a
    /// subclass declares.
    fn family(&self, class: Option<&'a Class>) -> impl Iterator<Item = &'a Class> + Clone {
        let shares_code = |a: &Class, b: &Class| {
            let unrelated = !a.lineage.iter().any(|name| b.lineage.contains(name));
            let runs =
                |class: &Class| class.verbs.values().map(|verb| verb.run.to_pointer()).collect::<Vec<_>>();
            unrelated
                && (a.methods.values().any(|method| b.methods.values().any(|other| other == method))
                    || runs(a).iter().any(|run| runs(b).contains(run)))
        };
        let all = self.content.classes.values().map(|class| &**class);
        all.filter(move |other| {
            class.is_none_or(|class| other.lineage.contains(&class.name) || shares_code(class, other))
        })
    }

    /// What `table.key` gives.
    pub(crate) fn get(
        &self,
        table: &AbstractValue<'a>,
        key: &std::rc::Rc<str>,
        at: &Diagnostic,
    ) -> AbstractValue<'a> {
        let class = match table {
            AbstractValue::Fixed(LuaValue::Table(table), name) => return self.entry(table, name, key),
            AbstractValue::Body(class) if BODY_REQUESTS.iter().any(|(request, _)| *request == &**key) => {
                return AbstractValue::Method(*class, key.clone());
            }
            AbstractValue::Body(_) if BODY_READERS.contains(&&**key) => return AbstractValue::Nothing,
            AbstractValue::World if &**key == "look" => return AbstractValue::WorldLook,
            AbstractValue::World => return AbstractValue::Method(None, format!("world:{key}").into()),
            AbstractValue::WorldLook => {
                return AbstractValue::Method(None, format!("world.look:{key}").into());
            }
            AbstractValue::Look if &**key == "label" => return AbstractValue::Nothing,
            AbstractValue::Look if LOOK_METHODS.contains(&&**key) => {
                return AbstractValue::Method(None, format!("look:{key}").into());
            }
            AbstractValue::Look => {
                let suggestion = did_you_mean(key, LOOK_METHODS);
                return AbstractValue::Missing(format!("a look has no method {key:?}{suggestion}").into());
            }
            AbstractValue::Camera if CAMERA_METHODS.contains(&&**key) => {
                return AbstractValue::Method(None, format!("camera:{key}").into());
            }
            AbstractValue::Camera => {
                let suggestion = did_you_mean(key, CAMERA_METHODS);
                return AbstractValue::Missing(format!("a camera has no method {key:?}{suggestion}").into());
            }
            AbstractValue::Body(_) => {
                let suggestion = did_you_mean(key, BODY_REQUESTS.iter().map(|it| it.0).chain(BODY_READERS));
                return AbstractValue::Missing(format!("a body has no request {key:?}{suggestion}").into());
            }
            AbstractValue::Own(class) => Some(*class),
            AbstractValue::Entity => None,
            _ => return AbstractValue::Nothing,
        };
        match &**key {
            "body" => return AbstractValue::Body(class),
            "look" => return AbstractValue::Look,
            "world" => return AbstractValue::World,
            "after" | "every" | "is" | "ask" | "show" | "drop" => {
                return AbstractValue::Method(class, key.clone());
            }
            _ => self.check_member(class, key, at),
        }
        AbstractValue::Nothing
    }

    fn entry(&self, table: &Table, name: &str, key: &str) -> AbstractValue<'a> {
        let is_globals = name == "_ENV";
        match self.content.sandbox.run(Budget::HANDLER, || table.get::<LuaValue>(key)) {
            Ok(LuaValue::Nil) if self.registry.report.all_finished() => {
                let entries = contents(table)
                    .pairs::<String, LuaValue>()
                    .flatten()
                    .map(|(key, _)| key)
                    .collect::<Vec<_>>();
                let suggestion = did_you_mean(key, entries.iter().map(String::as_str));
                let owner =
                    if is_globals { "there is no global".to_owned() } else { format!("{name} has no") };
                AbstractValue::Missing(format!("{owner} {key:?}{suggestion}").into())
            }
            Ok(value) if is_globals => AbstractValue::of(value, key),
            Ok(value) => AbstractValue::of(value, &format!("{name}.{key}")),
            Err(_) => AbstractValue::Nothing,
        }
    }

    /// Checks `table.key = ...`.
    pub(crate) fn set(&self, table: &AbstractValue<'a>, key: &str, is_test: bool, at: &Diagnostic) {
        match table {
            AbstractValue::Own(class) => self.check_member(Some(class), key, at),
            AbstractValue::Entity => self.check_member(None, key, at),
            AbstractValue::Fixed(LuaValue::Table(_), name) if !is_test => {
                let what =
                    if &**name == "_ENV" { format!("the global {key:?}") } else { format!("{name}.{key}") };
                self.mistake(
                    at,
                    format!("cannot set {what}: it is read-only after loading; use a local or a field"),
                );
            }
            _ => {}
        }
    }

    fn check_member(&self, class: Option<&'a Class>, key: &str, at: &Diagnostic) {
        let declared = self.registry.declared.borrow();
        // A field whose declaration is wrong has been reported, and a method may be called on its class's table.
        let declares = |name: &String| {
            let class = &declared.classes[name];
            class.node.get("fields").is_some_and(|fields| fields.get(key).is_some())
                || class.table.contains_key(key).unwrap_or(true)
        };
        let mut family = class.into_iter().chain(self.family(class));
        if ENGINE_NAMES.contains(&key)
            || family.any(|class| !class.whole || class.lineage.iter().any(declares))
        {
            return;
        }
        let members = self.family(class).flat_map(|class| class.fields.keys().chain(class.methods.keys()));
        let suggestion = did_you_mean(key, members.map(String::as_str).chain(ENGINE_NAMES.iter().copied()));
        self.report_missing(
            at,
            match class {
                Some(class) => format!("{} has no field {key:?}{suggestion}", class.name),
                None => format!("no class has a field or method {key:?}{suggestion}"),
            },
        );
    }

    fn check_method(&self, class: Option<&'a Class>, name: Option<&AbstractValue<'a>>, at: &Diagnostic) {
        let Some(AbstractValue::Text(name)) = name else { return };
        let methods = self.family(class).flat_map(|class| class.methods.keys()).map(String::as_str);
        if !methods.clone().any(|method| method == &**name) {
            let owner =
                class.map_or_else(|| "no class has a".to_owned(), |class| format!("{} has no", class.name));
            self.report_missing(at, format!("{owner} method {name:?}{}", did_you_mean(name, methods)));
        }
    }

    fn check_declared<'n>(
        &self,
        what: &str,
        name: Option<&AbstractValue<'a>>,
        known: impl Iterator<Item = &'n String> + Clone,
        at: &Diagnostic,
    ) {
        if let Some(AbstractValue::Text(name)) = name
            && !known.clone().any(|known| **known == **name)
        {
            self.report_missing(
                at,
                format!("there is no {what} {name:?}{}", did_you_mean(name, known.map(String::as_str))),
            );
        }
    }

    /// Checks a call, and gives its result. A method's first argument is its receiver.
    pub(crate) fn call(
        &self,
        function: &AbstractValue<'a>,
        arguments: &[AbstractValue<'a>],
        at: &Diagnostic,
    ) -> AbstractValue<'a> {
        let declared = self.registry.declared.borrow();
        let families = declared.types.keys().chain(declared.classes.keys());
        let (class, name) = match function {
            AbstractValue::Method(class, name) => (*class, &**name),
            AbstractValue::Fixed(value, _) => {
                (None, self.functions.iter().find(|(known, _)| known == value).map_or("", |(_, name)| name))
            }
            _ => return AbstractValue::Nothing,
        };
        let unknown_keys = unknown_keys(self.content, class, name, arguments, at);
        unknown_keys.into_iter().for_each(|mistake| self.registry.report.add(mistake));
        match (name, arguments.first()) {
            ("after" | "every", _) => self.check_method(class, arguments.get(2), at),
            ("is", _) => self.check_declared("entity type or class", arguments.get(1), families, at),
            ("all" | "count" | "types", first) => {
                self.check_declared("entity type or class", first, families, at)
            }
            ("where", first) => {
                self.check_declared("entity type or class", first, families, at);
                self.check_index(arguments, at);
            }
            ("world", first) => {
                if !matches!(first, Some(AbstractValue::Text(instance)) if instance.contains('#')) {
                    self.check_declared("world", first, self.content.worlds.keys(), at);
                }
                return AbstractValue::World;
            }
            ("instance", first) => {
                let templates = self.content.worlds.values().filter(|world| world.template);
                self.check_declared("template world", first, templates.map(|world| &world.name), at);
            }
            ("field_names", first) => self.check_declared("entity type", first, declared.types.keys(), at),
            ("ask", _) => self.check_method(None, arguments.get(3), at),
            ("open" | "close" | "is_open", _) => {
                self.check_declared("screen", arguments.get(1), declared.screens.keys(), at)
            }
            ("camera", _) => return AbstractValue::Camera,
            ("request", _) => self.check_request(arguments, at),
            ("look:set", _) => {
                let is_named =
                    |sign: &&AbstractValue| !matches!(sign, AbstractValue::Text(name) if name.is_empty());
                let sign = entries(arguments.get(1)).find(|(key, ..)| *key == "sign").map(|(.., sign)| sign);
                self.check_declared("screen", sign.filter(is_named), declared.screens.keys(), at);
                arguments.get(1).into_iter().for_each(|look| self.check_models(look, at));
            }
            ("look:sound", _) if let Some(AbstractValue::Text(name)) = arguments.get(1) => {
                self.content
                    .assets
                    .sound_named(name)
                    .err()
                    .into_iter()
                    .for_each(|why| self.mistake(at, why.into()));
            }
            ("require", Some(AbstractValue::Text(module))) => {
                self.modules.missing(module).into_iter().for_each(|why| self.mistake(at, why))
            }
            ("find" | "player", _) => return AbstractValue::Entity,
            ("super", Some(AbstractValue::Fixed(class, _))) if arguments.len() > 1 => {
                let class =
                    declared.classes.values().find(|known| known.table.to_pointer() == class.to_pointer());
                if let (Some(class), AbstractValue::Text(verb)) = (class, &arguments[1]) {
                    class.parent_verb(verb).err().into_iter().for_each(|why| self.mistake(at, why.into()));
                }
            }
            ("super", Some(AbstractValue::Fixed(class, name))) => {
                let class =
                    declared.classes.values().find(|known| known.table.to_pointer() == class.to_pointer());
                let members =
                    class.map_or(LuaValue::Nil, |class| LuaValue::Table(class.parent_members.clone()));
                return AbstractValue::of(members, &format!("dee.super({name})"));
            }
            ("spawn", first) => {
                self.check_declared("entity type", first, declared.types.keys(), at);
                self.check_spawn_options(arguments, at);
                return AbstractValue::Entity;
            }
            (request, _) => {
                self.check_seats_and_modes(request, arguments, at);
                if let Some((_, before)) = BODY_REQUESTS.iter().find(|(known, _)| *known == request) {
                    self.check_method(class, arguments.get(1 + before), at);
                }
            }
        }
        AbstractValue::Nothing
    }

    /// Checks that some type has the seat or the mode that a request names. A package's may be for types to come.
    fn check_seats_and_modes(&self, request: &str, arguments: &[AbstractValue<'a>], at: &Diagnostic) {
        let bodies = self.content.types.values().filter_map(|it| it.entity_type.dynamic.as_ref());
        // A type that has a mistake is missing here, with all its names.
        let is_complete = self.content.types.len() == self.registry.declared.borrow().types.len();
        match request {
            _ if !is_complete || !at.file.starts_with("rules/") => {}
            "sit" => {
                let seats = bodies.flat_map(|body| body.seats.iter()).map(|seat| &seat.name);
                self.check_declared("seat", arguments.get(2), seats, at);
            }
            "allow" => {
                let modes = bodies.flat_map(|body| body.modes.iter()).map(|mode| &mode.name);
                self.check_declared("mode", arguments.get(1), modes, at);
            }
            _ => {}
        }
    }

    /// Checks `dee.request(entity, service, options, method)`. A package's may be for a service that only some games have.
    fn check_request(&self, arguments: &[AbstractValue<'a>], at: &Diagnostic) {
        // A service whose section has a mistake is missing here.
        if at.file.starts_with("rules/") && !self.registry.report.has_mistakes_in(SETTINGS_FILE) {
            self.check_declared("service", arguments.get(1), self.content.services.keys(), at);
        }
        let class = if let Some(AbstractValue::Own(class)) = arguments.first() { Some(*class) } else { None };
        self.check_method(class, arguments.get(3), at);
    }

    /// Checks `dee.where(class, field, ...)`.
    fn check_index(&self, arguments: &[AbstractValue<'a>], at: &Diagnostic) {
        let [AbstractValue::Text(class), AbstractValue::Text(name), ..] = arguments else { return };
        let Some(class) = self.content.classes.get(&**class) else { return };
        let mut fields = self.family(Some(class)).filter_map(|class| class.fields.get(&**name)).peekable();
        if fields.peek().is_none() {
            self.check_member(Some(class), name, at);
        } else if !fields.any(|field| field.index) {
            self.mistake(at, format!("{}.{name} needs index = true for dee.where", class.name));
        }
    }

    /// Checks the models that are written out in a look, or in its parts.
    fn check_models(&self, look: &AbstractValue<'a>, at: &Diagnostic) {
        let AbstractValue::Table(entries) = look else { return };
        for (key, line, value) in entries.iter() {
            let ("model", AbstractValue::Text(name)) = (&**key, value) else {
                self.check_models(value, at);
                continue;
            };
            let key_path = KeyPath::new(SourceLocation { file: at.file.clone(), line: *line }, "");
            match self.content.assets.model_named(name) {
                Ok(()) => self.registry.report.uses_asset(name, &key_path),
                Err(why) => self.registry.report.note(&key_path, why),
            }
        }
    }

    fn check_spawn_options(&self, arguments: &[AbstractValue<'a>], at: &Diagnostic) {
        let Some(AbstractValue::Table(options)) = arguments.get(1) else { return };
        let at_line = |line: &u32| Diagnostic { line: *line, ..at.clone() };
        for (key, line, value) in options.iter() {
            if !SPAWN_KEYS.contains(&&**key) {
                self.mistake(
                    &at_line(line),
                    format!("dee.spawn has no key {key:?}{}", did_you_mean(key, SPAWN_KEYS.iter().copied())),
                );
            }
            if let ("fields", AbstractValue::Table(fields), AbstractValue::Text(entity_type)) =
                (&**key, value, &arguments[0])
                && let Some(class) =
                    self.content.types.get(&**entity_type).and_then(|declared| declared.class.as_deref())
            {
                fields
                    .iter()
                    .for_each(|(field, line, _)| self.check_member(Some(class), field, &at_line(line)));
            }
        }
    }
}
