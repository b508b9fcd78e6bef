//! Lists the lines of a game and of its packages that players may be shown.

use std::iter::once;

use dee_model::value::Value;
use mlua::Lua;

use crate::content::Content;
use crate::folder::Folder;
use crate::locales::lua_lines::{self, SHOWN_KEYS, reads_as_prose};
use crate::locales::template::Template;
use crate::parse::context::label_for;
use crate::parse::fields::See;
use crate::sheets::workbooks::WorkbookBudget;
use crate::sheets::{self, Sheet};
use crate::source::files::Files;
use crate::source::kinds::{SETTINGS_FILE, has_extension};
use crate::tree::location::SourceLocation;
use crate::tree::report::Report;

/// The column whose cells are paths through nested menus, such as `Greetings/Formal`.
const MENU_COLUMN: &str = "menu";

/// The lines of the content that was loaded from this folder. The game's own come first, in the order written.
pub fn extract_lines(folder: &Folder, content: &Content) -> Template {
    let mut lines = Lines { content, found: Vec::new() };
    lines.read_lua(folder.source());
    lines.read_sheets(folder);
    lines.read_declarations();
    let packages = folder.package_paths();
    let is_packaged = |file: &str| packages.iter().any(|package| file.starts_with(&format!("{package}/")));
    lines.found.sort_by_cached_key(|(at, ..)| (is_packaged(&at.file), at.file.clone(), at.line));

    let mut template = Template::new(&content.title);
    let labels = content.sign_in.values().map(|provider| &provider.label);
    for line in [&content.title].into_iter().chain(&content.theme.tagline).chain(labels) {
        template.add(line, None, SETTINGS_FILE);
    }
    content.worlds.keys().for_each(|world| template.add(&label_for(world), None, SETTINGS_FILE));
    for (at, source, plural) in &lines.found {
        template.add(source, plural.as_deref(), &at.to_string());
    }
    template
}

struct Lines<'a> {
    content: &'a Content,
    found: Vec<(SourceLocation, String, Option<String>)>,
}

impl Lines<'_> {
    fn add(&mut self, file: &str, line: u32, source: &str) {
        self.found.push((SourceLocation { file: file.to_owned(), line }, source.to_owned(), None));
    }

    /// Whether something that reads as a word is the name of a class.
    fn is_name(&self, text: &str) -> bool {
        self.content.classes.contains_key(text)
    }

    fn read_lua(&mut self, files: &Files) {
        let lua = Lua::new();
        let is_played =
            |path: &&str| has_extension(path, &["lua"]) && !path.split('/').any(|step| step == "tests");
        for path in files.iter().map(|(path, _)| path).filter(is_played) {
            for found in lua_lines::find(files.text(path).unwrap_or_default(), &lua) {
                if found.is_certain || !self.is_name(&found.source) {
                    let at = SourceLocation { file: path.to_owned(), line: found.line };
                    self.found.push((at, found.source, found.plural));
                }
            }
        }
    }

    fn read_sheets(&mut self, folder: &Folder) {
        let mut budget = WorkbookBudget::default();
        for path in sheets::paths(folder.source(), &folder.package_paths()).values() {
            let sheet =
                Sheet::in_file(folder.source(), path, &mut budget, &Report::default()).unwrap_or_default();
            for ((key, cells), line) in sheet.rows.iter().zip(sheet.lines) {
                for (column, cell) in
                    cells.iter().map(|(column, cell)| (column, cell)).chain([(&sheet.key_column, key)])
                {
                    match cell {
                        Value::Text(menus) if column == MENU_COLUMN => {
                            menus.split('/').for_each(|menu| self.add(path, line, menu.trim()));
                        }
                        Value::Text(text) if SHOWN_KEYS.contains(&column.as_str()) || column == "low" => {
                            self.add(path, line, text)
                        }
                        Value::Text(text) if reads_as_prose(text) && !self.is_name(text) => {
                            self.add(path, line, text)
                        }
                        _ => {}
                    }
                }
            }
        }
    }

    /// Adds the labels that the engine makes up from names, and those that were worked out as the files loaded.
    fn read_declarations(&mut self) {
        let content = self.content;
        for declared in content.types.values() {
            let SourceLocation { file, line } = &declared.origin;
            let entity_type = &declared.entity_type;
            let mut labels = vec![entity_type.label()];
            if let Some(visual) = &entity_type.visual {
                labels.extend(visual.hud.iter().map(|meter| meter.label.clone()));
                labels.extend(visual.states.iter().filter_map(|state| state.look.label.clone()));
                let parts =
                    visual.wardrobe.parts.iter().flat_map(|(part, choices)| once(part).chain(choices.keys()));
                labels.extend(visual.emotes.keys().chain(parts).map(|name| label_for(name)));
            }
            let modes = entity_type.dynamic.iter().flat_map(|body| body.modes.iter());
            labels.extend(modes.map(|mode| label_for(&mode.name)));
            labels.iter().for_each(|label| self.add(file, *line, label));
        }
        for field in content.classes.values().flat_map(|class| class.fields.values()) {
            // The interface lists the fields of what a player holds or points at.
            if field.see != See::Nobody {
                self.add(&field.origin.file, field.origin.line, &label_for(&field.name));
            }
        }
        for verb in content.classes.values().flat_map(|class| class.verbs.values()) {
            let SourceLocation { file, line } = &verb.origin;
            self.add(file, *line, &verb.label);
            for argument in verb.args.values().filter(|_| !verb.hidden) {
                let choices = argument.one_of.iter().flatten();
                let choices =
                    choices.filter_map(|it| if let Value::Text(name) = it { Some(&**name) } else { None });
                once(&*argument.name).chain(choices).for_each(|name| self.add(file, *line, &label_for(name)));
            }
        }
    }
}
