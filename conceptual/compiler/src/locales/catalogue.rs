//! Turns one `.po` file into the translations that clients are sent.

use std::collections::BTreeMap;

use dee_model::locale::{self, PluralRule, Translations};
use dee_model::text;
use dee_script::{Diagnostic, did_you_mean};

use crate::locales::po::Entry;
use crate::locales::{languages, plural, po};
use crate::source::files::Files;

/// A reader's catalogues, of which a locale and its fallbacks have at most four, travel in one message.
const MAX_TEXT_BYTES: usize = 3 << 20;

/// A file's locale and its translations, or its mistakes.
pub(super) fn read(folder: &Files, path: &str) -> Result<(String, Translations), Vec<Diagnostic>> {
    let text = folder.text(path).map_err(|mistake| vec![with_charset(mistake, folder)])?;
    let entries = po::parse(path, text).map_err(|mistake| vec![mistake])?;
    let header = entries.iter().find(|entry| entry.source.is_empty() && !entry.has_context);
    let field = |name: &str| {
        let mut fields = header?.forms.first()?.1.lines().filter_map(|line| line.split_once(':'));
        Some(fields.find(|(key, _)| key.trim().eq_ignore_ascii_case(name))?.1.trim())
            .filter(|it| !it.is_empty())
    };
    let whole_file = |why: String| vec![Diagnostic::new(path, 0, why)];
    let locale = locale_in(path.split('/').nth(1).unwrap_or(path)).or_else(|| locale_in(field("Language")?));
    let locale =
        locale.ok_or_else(|| whole_file("name it after its language, such as fr.po or pt_BR.po".into()))?;

    // A copy of the template still has a placeholder there.
    let stated = field("Plural-Forms").filter(|forms| !forms.contains("INTEGER"));
    let (forms, plural) =
        plural::parse(stated.unwrap_or(languages::plural_forms_of(&locale))).map_err(|why| {
            let line =
                (1..).zip(text.lines()).find(|(_, line)| line.to_ascii_lowercase().contains("plural-forms"));
            vec![Diagnostic::new(path, line.map_or(1, |(line, _)| line), format!("Plural-Forms {why}"))]
        })?;
    let lines = read_lines(path, &entries, forms)?;
    if lines.iter().flat_map(|(source, forms)| forms.iter().chain([source])).map(String::len).sum::<usize>()
        > MAX_TEXT_BYTES
    {
        return Err(whole_file(format!(
            "a catalogue may have at most {} MiB of translated lines",
            MAX_TEXT_BYTES >> 20
        )));
    }
    let name =
        field("X-Language-Name").map_or_else(|| languages::name_of(&locale), |name| text::plain(name).into());
    Ok((locale, Translations { name, plural, lines }))
}

/// What stands for the language that a game is written in, if it has no catalogue of that.
pub(super) fn empty(locale: &str) -> Translations {
    Translations { name: languages::name_of(locale), plural: PluralRule::default(), lines: BTreeMap::new() }
}

/// The locale that a name begins with. gettext names a script with a modifier, as in `sr@latin`.
fn locale_in(name: &str) -> Option<String> {
    let locale = locale::normalise(name)?;
    let scripts = [("@latin", "Latn"), ("@cyrillic", "Cyrl")];
    let Some((_, script)) = scripts.iter().find(|(modifier, _)| name.contains(modifier)) else {
        return Some(locale);
    };
    let (language, region) = locale.split_at(locale.find('-').unwrap_or(locale.len()));
    Some(format!("{language}-{script}{region}"))
}

/// Has the error for a file that is not UTF-8 name the encoding that it is in.
fn with_charset(mistake: Diagnostic, folder: &Files) -> Diagnostic {
    let bytes = folder.get(&mistake.file).map_or(&[][..], |bytes| bytes);
    let text = String::from_utf8_lossy(bytes);
    let stated = text.split_once("charset=").and_then(|(_, rest)| rest.split(['\\', '"', '\n']).next());
    let message = match (bytes, stated) {
        ([0xff, 0xfe, ..] | [0xfe, 0xff, ..], _) => "the file is in UTF-16; save it as UTF-8".to_owned(),
        (_, Some(charset)) if !["UTF-8", "CHARSET"].iter().any(|it| charset.eq_ignore_ascii_case(it)) => {
            format!("the file is in {charset}; save it as UTF-8, as `msgconv --to-code=UTF-8` does")
        }
        _ => return mistake,
    };
    Diagnostic { message, ..mistake }
}

/// The lines that are translated, and not in doubt. No line of a game has a context, so an entry with one is not its.
fn read_lines(
    path: &str,
    entries: &[Entry],
    forms: usize,
) -> Result<BTreeMap<String, Vec<String>>, Vec<Diagnostic>> {
    let is_used = |entry: &&Entry| {
        let is_translated = entry.forms.iter().any(|(_, form)| !form.is_empty());
        is_translated && !entry.is_fuzzy && !entry.has_context && !entry.source.is_empty()
    };
    let translations =
        |entry: &Entry| Vec::from_iter(entry.forms.iter().take(forms).map(|it| text::plain(&it.1).into()));
    let (mut used, mut mistakes) = (BTreeMap::<&str, &Entry>::new(), Vec::new());
    for entry in entries.iter().filter(is_used) {
        let mut mistake = |line: u32, why: String| mistakes.push(Diagnostic::new(path, line, why));
        let first = *used.entry(&entry.source).or_insert(entry);
        if first.line != entry.line && translations(first) != translations(entry) {
            mistake(
                entry.line,
                format!("{:?} is translated differently on line {}", entry.source, first.line),
            );
        }
        if let Some((line, _)) = entry.forms.iter().skip(forms).find(|(_, form)| !form.is_empty()) {
            mistake(
                *line,
                format!(
                    "this is one form too many; the header's Plural-Forms must have more than nplurals={forms}"
                ),
            );
        }
        let known =
            || [&entry.source].into_iter().chain(&entry.plural).flat_map(|line| text::placeholders(line));
        for (line, form) in &entry.forms {
            for name in text::placeholders(form).filter(|name| !known().any(|known| known == *name)) {
                let hint = did_you_mean(name, known());
                mistake(
                    *line,
                    format!("the translation has {{{name}}}, which {:?} does not{hint}", entry.source),
                );
            }
        }
    }
    if !mistakes.is_empty() {
        return Err(mistakes);
    }
    Ok(used.into_iter().map(|(source, entry)| (source.to_owned(), translations(entry))).collect())
}
