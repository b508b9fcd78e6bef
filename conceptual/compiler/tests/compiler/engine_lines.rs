//! Keeps `content/locales/engine.pot` in step with the lines that the engine's source marks for translation.
//!
//! To write it again, run this test with `DEE_WRITE_ENGINE_LINES=1`.

use std::fs;
use std::path::Path;

use dee_compiler::Template;
use walkdir::WalkDir;

const SKIPPED: [&str; 8] =
    ["target", "node_modules", "dist", "generated", "tests", "test", "tests.rs", "shared"];

/// The string literal that a text begins with, and what follows it.
fn literal(text: &str) -> Option<(String, &str)> {
    let mut characters = text.trim_start().chars();
    let quote = characters.next().filter(|it| ['"', '\'', '`'].contains(it))?;
    let mut value = String::new();
    loop {
        match characters.next()? {
            end if end == quote => return Some((value, characters.as_str().trim_start())),
            '\\' => match characters.next()? {
                'n' => value.push('\n'),
                '\n' => characters = characters.as_str().trim_start().chars(),
                escaped @ ('"' | '\'' | '\\') => value.push(escaped),
                other => panic!("write the character itself, and not \\{other}, in the line {value:?}"),
            },
            other => value.push(other),
        }
    }
}

/// The line and the plural of each call that begins with `opening`, outside comments and tests.
fn marked_lines(source: &str, opening: &str) -> Vec<(String, Option<String>)> {
    let lines = source.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
    let is_comment =
        |line: &&str| ["//", "/*", "* "].iter().any(|start| line.trim_start().starts_with(start));
    let code = Vec::from_iter(lines.filter(|line| !is_comment(line))).join("\n");
    let is_whole = |at: usize| !code[..at].ends_with(|it: char| it.is_alphanumeric() || it == '_');
    let calls = code.match_indices(opening).filter(|(at, _)| is_whole(*at));
    let arguments = calls.filter_map(|(at, _)| literal(&code[at + opening.len()..]));
    arguments.map(|(line, rest)| (line, rest.strip_prefix(',').and_then(literal).map(|it| it.0))).collect()
}

#[test]
fn calls_are_found_in_any_layout_but_not_in_comments() {
    let source = "/// tr!(\"No\")\nf(tr!(\n  \"{n} \\\"day\\\"\",\n  \"{n} \\\n   days\", n = 2), attr!(\"No\"), tr!(\"Yes\"))";
    let days = ("{n} \"day\"".to_owned(), Some("{n} days".to_owned()));
    assert_eq!(marked_lines(source, "tr!("), [days, ("Yes".to_owned(), None)]);
}

#[test]
fn the_list_of_the_engines_lines_is_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap();
    let walk = WalkDir::new(&root).min_depth(1).sort_by_file_name().into_iter().filter_entry(|entry| {
        entry.file_name().to_str().is_some_and(|name| !name.starts_with('.') && !SKIPPED.contains(&name))
    });
    let mut template = Template::new("DEE");
    for path in walk.map(|entry| entry.unwrap().into_path()) {
        let opening = match path.extension().and_then(|it| it.to_str()) {
            Some("rs") => "tr!(",
            Some("ts" | "tsx") => "tr(",
            _ => continue,
        };
        // With no line numbers, the list changes only when its lines do.
        let file = path.strip_prefix(&root).unwrap().display().to_string();
        for (line, plural) in marked_lines(&fs::read_to_string(&path).unwrap(), opening) {
            template.add(&line, plural.as_deref(), &file);
        }
    }
    let (list, wanted) = (root.join("content/locales/engine.pot"), template.to_string());
    if std::env::var_os("DEE_WRITE_ENGINE_LINES").is_some() {
        fs::write(&list, &wanted).unwrap();
    }
    let found = fs::read_to_string(&list).unwrap();
    assert!(
        found == wanted,
        "{} is out of date; run this test with DEE_WRITE_ENGINE_LINES=1",
        list.display()
    );
    let mut read = Template::new("DEE");
    read.add_template(&found, "engine").unwrap();
    assert!(read.lines().eq(template.lines()));
}
