//! Catalogues as translators' tools save them, and the template that they begin from.

use std::sync::Arc;

use dee_compiler::{Folder, extract_lines, is_own_source};
use dee_model::locale::Locales;
use dee_model::text::message;

use crate::{folder, load, load_folder, mistakes, verify, write};

const POLISH: &str = r#"# Translators:
#
#, fuzzy
msgid ""
msgstr ""
"Project-Id-Version: Keep\n"
"Language: pl_PL\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=3; plural=(n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 "
"|| n%100>=20) ? 1 : 2);\n"
"X-Generator: Poedit 3.4\n"

#. A note
#: rules/a.lua:3
#, python-brace-format
msgid "{n} arrow"
msgid_plural "{n} arrows"
msgstr[0] "strzała"
msgstr[1] "{n} strzały"
msgstr[2] "{n} strza\305\202"

msgctxt "adjective"
msgid "Open"
msgstr "Otwarte"
msgid "Open"
msgstr "Otwórz"

#, c-format, fuzzy
#| msgid "Shut it"
msgid "Shut"
msgstr "{zamknij}"

#, fuzzy
#~ msgid "Old"
#~ msgstr "Stare"

msgid ""
"Say \"hi\"\n"
"to C:\\"
msgstr "" "Powiedz \"hej\"\n"
  "do\tC:\\"

msgid "Untranslated"
msgstr ""
"#;

fn locales(files: &[(&str, &str)]) -> Locales {
    load(files).locales
}

fn arrows(locales: &Locales, locale: &str, count: u32) -> String {
    let text = message("{n} arrow", Some("{n} arrows"), &[("n", &count)]);
    locales.language(Some(locale)).translate(&text).into_owned()
}

#[test]
fn a_catalogue_reads_the_same_however_it_is_saved() {
    let without_header = POLISH.split_once("\n\n").unwrap().1;
    for saved in [
        POLISH.to_owned(),
        format!("\u{feff}{}", POLISH.replace('\n', "\r\n")),
        POLISH.replace("\n\n", "\n").replace('\n', " \t\n").trim_end().to_owned(),
        POLISH.replace("Plural-Forms", "plural-forms").replace("UTF-8", "CHARSET"),
        POLISH.replace("nplurals=3", "nplurals=INTEGER"),
        without_header.to_owned(),
    ] {
        let locales = locales(&[("locales/pl.po", &saved)]);
        let counted = [1, 3, 5, 12, 22].map(|count| arrows(&locales, "pl-PL", count));
        assert_eq!(counted, ["strzała", "3 strzały", "5 strzał", "12 strzał", "22 strzały"], "{saved}");
        let polish = locales.language(Some("pl"));
        let lines =
            ["Open", "Shut", "Old", "Untranslated", "Say \"hi\"\nto C:\\", ""].map(|it| polish.translate(it));
        assert_eq!(lines, ["Otwórz", "Shut", "Old", "Untranslated", "Powiedz \"hej\"\ndo\tC:\\", ""]);
    }
}

#[test]
fn a_files_name_or_else_its_header_says_its_language_which_has_its_own_name() {
    let german = "msgid \"\"\nmsgstr \"Language: de\\n\"";
    let named = "msgid \"\"\nmsgstr \"X-Language-Name: tlhIngan Hol\\n\"";
    let locales = locales(&[
        ("locales/PT-br.po", german),
        ("locales/fr_CA.UTF-8.PO", ""),
        ("locales/game.po", german),
        ("locales/ja/LC_MESSAGES/game.po", ""),
        ("locales/sr@latin.po", ""),
        ("locales/tlh.po", named),
        ("locales/zh_Hant.po", ""),
    ]);
    let names = Vec::from_iter(locales.catalogues.iter().map(|(locale, it)| format!("{locale} {}", it.name)));
    assert_eq!(
        names.join(", "),
        "de Deutsch, en English, fr-CA Français (CA), ja 日本語, pt-BR Português (Brasil), sr-Latn Srpski, \
         tlh tlhIngan Hol, zh-Hant 繁體中文"
    );
}

#[test]
fn a_plural_rule_has_the_precedence_of_c() {
    let forms: String = (0..6).map(|form| format!("msgstr[{form}] \"{form}\"\n")).collect();
    let arabic = "n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : n%100>=3 && n%100<=10 ? 3 : n%100>=11 ? 4 : 5";
    for (rule, expected) in
        [(arabic, "012345"), ("!n + 2 * (n != 1) - n / 100 % 2", "302221"), ("n>1||n<1&&0", "001111")]
    {
        let header = format!("msgid \"\"\nmsgstr \"Plural-Forms: nplurals = 6 ; plural = {rule}\\n\"\n");
        let locales = locales(&[(
            "locales/ar.po",
            &format!("{header}msgid \"{{n}} arrow\"\nmsgid_plural \"s\"\n{forms}"),
        )]);
        assert_eq!(
            [0, 1, 2, 3, 11, 100].map(|count| arrows(&locales, "ar", count)).concat(),
            expected,
            "{rule}"
        );
    }
}

#[test]
fn a_mistake_is_reported_at_its_line() {
    for (from, to, line, why) in [
        ("\"Otwórz\"", "\"Otwórz", 26, "never closed"),
        ("\"Otwórz\"", "\"Ot\"wórz\"", 26, "outside quotation marks"),
        ("\"Otwórz\"", "„Otwórz”", 26, "outside quotation marks"),
        ("\"Otwórz\"", "", 26, "needs a text"),
        ("\"Otwórz\"", "\"\\q\"", 26, "\\q is not an escape"),
        ("\"Otwórz\"", "\"\\377\"", 26, "do not spell UTF-8"),
        ("msgstr \"Otwórz\"", "", 25, "no msgstr"),
        ("msgstr[1]", "msgstr[4]", 19, "cannot come here"),
        ("msgctxt \"adjective\"", "", 25, "translated differently on line 23"),
        ("{n} strzały", "{nn} strzały", 19, "has {nn}, which \"{n} arrow\" does not"),
        ("msgstr[2] ", "msgstr[2] \"a\" msgstr[3] ", 20, "one form too many"),
        ("nplurals=3", "nplurals=2", 9, "gives msgstr[2] for n = 0"),
        ("nplurals=3", "nplurals=0", 9, "must read like"),
        ("n==1 ?", "n=1 ?", 9, "cannot be read from \"=1"),
        ("1 : 2);", "1 :", 9, "ends too soon"),
        ("plural=(", &format!("plural={}", "(".repeat(100_000)), 9, "at most 1000 characters"),
    ] {
        let found = mistakes(&[("locales/pl.po", &POLISH.replace(from, to))]);
        let is_right = |it: &String| it.starts_with(&format!("locales/pl.po:{line}: ")) && it.contains(why);
        assert!(found.len() == 1 && is_right(&found[0]), "{why}: {found:?}");
    }
    assert!(mistakes(&[("locales/french.po", "")])[0].contains("name it after its language"));
    assert!(mistakes(&[("locales/pt_BR.po", ""), ("locales/pt-br.po", "")])[0].contains("the same language"));
}

#[test]
fn another_encoding_is_refused_by_name() {
    let latin = b"msgid \"\"\nmsgstr \"Content-Type: text/plain; charset=ISO-8859-1\\n\"\nmsgid \"Tea\"\nmsgstr \"Th\xe9\"";
    for (bytes, why) in
        [(&latin[..], "locales/fr.po:4: the file is in ISO-8859-1"), (b"\xff\xfem\0", "in UTF-16")]
    {
        let found = verify(&Folder::from_files([("game.toml", &[][..]), ("locales/fr.po", bytes)]));
        assert!(found.len() == 1 && found[0].to_string().contains(why), "{found:?}");
    }
}

#[test]
fn only_po_files_are_content_and_an_unchanged_one_is_not_read_again() {
    let root = tempfile::tempdir().unwrap();
    let others =
        ["locales/game.pot", "locales/pl.mo", "locales/pl.po~", "locales/.pl.po"].map(|path| (path, "?"));
    write(root.path(), &[&others[..], &[("game.toml", ""), ("locales/pl.po", POLISH)]].concat());
    let game = Folder::read(root.path()).unwrap();
    assert_eq!(Vec::from_iter(game.files().map(|(path, _)| path)), ["game.toml", "locales/pl.po"]);
    let [first, second] = [(); 2].map(|()| load_folder(&game).locales);
    assert!(Arc::ptr_eq(&first.catalogues["pl"], &second.catalogues["pl"]));
    assert!(is_own_source("locales/pl.po"));
    let edited = game.edited([("locales/pl.po".to_owned(), Some(POLISH.replace("strzała", "grot").into()))]);
    assert_eq!(arrows(&load_folder(&edited.unwrap()).locales, "pl", 1), "grot");
}

const RULES: &str = r#"local text = dee.text
local Door = dee.class("Door", { fields = { greeting = { default = "Well met." }, state = { default = "shut" } } })
dee.entity("oak_door", { conceptual = "Door", visual = { emotes = { big_wave = "Wave" } } })
Door:verb("pick_lock", { key = "Space", when = function(self) return self.state == "Not so", "it is stuck" end,
  run = function(self, actor)
    actor:tell(dee.text("{n} arrow", { n = 3 }, "{n} arrows"))
    actor:tell(actor.rich and "you are rich" or text("{who} is poor", { who = "nobody" }))
    dee.refuse "a \"long\" line"
    self.look:say('one ' .. [[line]])
    actor:ask({ title = "toll", text = "{toll}", choices = { "pay", "run" } }, "answered")
    actor:tell("You have " .. actor.coins .. " Coins") actor:tell(("You have %d."):format(1))
    print("For the log.") error("For the designer.")
    if actor:is("Door") then return self.kinds["Some Key"] end -- actor:tell("In a comment.")
  end })
dee.screen("bag", { title = "bag", draw = function()
  return { column = { "empty", { button = "drop all", verb = "drop", align = "end" } } }
end })
"#;

#[test]
fn the_template_has_what_players_are_shown_and_nothing_else() {
    let game = folder(&[
        ("game.toml", "title = 'Keep'\npackages = ['bags']\ntheme.tagline = 'Hold it'"),
        ("bags/rules/bag.lua", "return function() dee.refuse('It is full.') end"),
        ("data/phrases.csv", "key,text,menu,sound,cry\nhi,hello,Talk/Polite,hi.wav,Go away!"),
        ("rules/a.lua", RULES),
        ("tests/a.lua", "dee.test('Only a test.', function() end)"),
    ]);
    let template = extract_lines(&game, &load_folder(&game));
    let mut lines = Vec::from_iter(template.lines());
    assert_eq!((lines[0], lines.pop()), ("Keep", Some("It is full.")));
    lines.sort_unstable();
    assert_eq!(
        lines.join("|"),
        "Big wave|Go away!|Hold it|Keep|Main|Pick lock|Polite|Talk|Wave|Well met.|a \"long\" line|bag|drop all|empty|\
         hello|it is stuck|oak door|one line|pay|run|toll|you are rich|{n} arrow|{who} is poor"
    );
    let pot = template.to_string();
    assert!(pot.contains(
        "#: rules/a.lua:6\n#, python-brace-format\nmsgid \"{n} arrow\"\nmsgid_plural \"{n} arrows\"\n"
    ));
    assert!(
        pot.contains("#: data/phrases.csv:2\nmsgid \"hello\"\n") && pot.contains("#: bags/rules/bag.lua:1\n")
    );

    let french = pot.replace("line\"\nmsgstr \"\"", "line\"\nmsgstr \"ligne\"");
    assert_eq!(
        locales(&[("locales/fr.po", &french)]).language(Some("fr")).translate("a \"long\" line"),
        "ligne"
    );
}
