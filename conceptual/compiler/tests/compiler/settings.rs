//! The theme, the outside services and the sign-in providers of `game.toml`.

use std::time::Duration;

use dee_compiler::Folder;
use dee_model::ids::{ContentVersion, TypeId, WorldId};
use dee_model::service::ServiceAddress;
use dee_model::theme::{BuiltInPart, Frame, FramedPart, ThemeColor};

use crate::{check, load, load_folder, mistakes};

const PNG: &[u8] = include_bytes!("fixtures/interlaced_2x3.png");

/// The directory of a font with these tables, all empty.
fn font(kind: &[u8; 4], tables: &[&str]) -> Vec<u8> {
    let records = tables.iter().flat_map(|tag| [tag.as_bytes(), &[0; 12]].concat());
    kind.iter().copied().chain([0, tables.len() as u8]).chain([0; 6]).chain(records).collect()
}

fn whole_font() -> Vec<u8> {
    font(b"OTTO", &["CFF ", "cmap", "head", "hhea", "hmtx", "maxp"])
}

fn themed(theme: &str, font: &[u8]) -> Folder {
    Folder::from_files([("game.toml", theme.as_bytes()), ("assets/a.otf", font), ("assets/frame.png", PNG)])
}

#[test]
fn the_theme_and_the_providers_reach_the_catalog() {
    let settings = r##"
        locale = "pt_br"
        [theme]
        font = "a.otf"
        radius = 0
        title_picture = "frame.png"
        hide = ["log"]
        colors = { accent = "#f80" }
        frames.panel = { image = "frame.png", slice = 8 }
        [sign_in.studio]
        issuer = "https://id.example.com"
        client_id = "game"
    "##;
    let content = load_folder(&themed(settings, &whole_font()));
    let catalog = content.catalog(ContentVersion(1), |_| TypeId(0), |_| WorldId::MAIN);
    let theme = &catalog.theme;
    assert_eq!(
        (&theme.fonts[0][..], theme.radius, &theme.hidden[..]),
        ("a.otf", Some(0.0), &[BuiltInPart::Log][..])
    );
    assert_eq!(theme.colors[&ThemeColor::Accent], [255, 136, 0, 255]);
    assert_eq!(theme.frames[&FramedPart::Panel], Frame { image: "frame.png".into(), slice: 8.0, width: 8.0 });
    assert_eq!(Vec::from_iter(catalog.title_screen(None).assets.into_keys()), ["a.otf", "frame.png"]);
    assert_eq!(catalog.locales.source, "pt-BR");
    assert_eq!(catalog.providers, [("studio".to_owned(), "Studio".to_owned())]);
    assert_eq!(content.sign_in["studio"].issuer, "https://id.example.com");
}

#[test]
fn a_font_that_a_client_could_not_draw_is_reported() {
    for (bytes, why) in [
        (font(b"wOF2", &[]), "a WOFF font"),
        (font(b"ttcf", &[]), "a collection"),
        (font(b"OTTO", &["CFF "]), "no \"cmap\" table"),
        (font(b"OTTO", &["CBDT", "cmap", "head", "hhea", "hmtx", "maxp"]), "only bitmaps"),
        (whole_font()[..40].to_vec(), "cut short"),
        (b"<html>Not found</html>".to_vec(), "not a TrueType"),
    ] {
        let found = check(&themed("theme.font = 'a.otf'", &bytes));
        assert!(found.len() == 1 && found[0].message.contains(why), "{why}: {found:?}");
    }
}

#[test]
fn a_service_has_defaults_and_may_be_plain_on_loopback() {
    for url in
        ["https://scores.example.com/v1", "http://127.0.0.1:8080", "http://localhost", "http://[::1]:1"]
    {
        let settings = format!("[services.scores]\nurl = {url:?}\nheaders_env = {{ Authorization = 'KEY' }}");
        let content = load(&[("game.toml", &settings)]);
        let service = content.service("scores").unwrap();
        assert_eq!(service.address, ServiceAddress::Url(url.to_owned()));
        assert_eq!((service.timeout, service.attempts), (Duration::from_secs(10), 8));
        assert_eq!(service.headers_env["Authorization"], "KEY");
    }
}

#[test]
fn a_wrong_setting_is_refused_without_repeating_a_secret() {
    for (setting, why) in [
        ("locale = 'english'", "a language tag"),
        ("theme.font = 'b.ttf'", "there is no font"),
        ("theme.font = 'b.woff2'", "export it as .ttf or .otf"),
        ("theme.colors.acent = '#fff'", "did you mean \"accent\"?"),
        ("theme.hide = ['hotbars']", "did you mean \"hotbar\"?"),
        ("services.a = {}", "exactly one of url, url_env"),
        ("services.'a b'.url_env = 'A'", "needs a name"),
        ("services.a.url = 'example.com'", "is not a URL"),
        ("services.a.url = 'ftp://example.com'", "must begin with https://"),
        ("services.a.url = 'http://example.com'", "only on loopback"),
        ("services.a.url = 'http://localhost.example.com'", "only on loopback"),
        ("services.a.url = 'https://me:hunter2@example.com'", "keep secrets in"),
        ("services.a.url = 'https://example.com/?key=hunter2'", "keep secrets in"),
        (
            "services.a = { url_env = 'A', headers_env = { Authorization = 'Bearer hunter2' } }",
            "not its value",
        ),
        ("services.a = { url_env = 'A', headers_env = { Host = 'B' } }", "the engine sets"),
        ("services.a = { url_env = 'A', headers_env = { X = 'DEE_STORE' } }", "the engine's own secrets"),
        ("services.a = { url_env = 'A', headers = { X = 'hunter2' } }", "no key \"headers\""),
        ("sign_in.a = { issuer = 'http://example.com', client_id = 'a' }", "only on loopback"),
        ("sign_in.a = { issuer = 'https://example.com', client_id = 'a', secret = 'hunter2' }", "secret_env"),
    ] {
        let found = mistakes(&[("game.toml", &format!("\n{setting}"))]).join("\n");
        let is_right =
            found.starts_with("game.toml:2: ") && found.contains(why) && !found.contains("hunter2");
        assert!(is_right && found.lines().count() == 1, "{setting}: {found}");
    }
}
