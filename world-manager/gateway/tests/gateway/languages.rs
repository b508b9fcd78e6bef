//! Players' languages, and the title screen.

use std::sync::Arc;

use dee_client_protocol::download::Fetch;
use dee_client_protocol::message::{FromClient, ToClient};
use dee_cluster_protocol::message::{ToConceptual, ToGateway};
use dee_gateway::ClientOutput;
use dee_model::asset::{Asset, Hash};
use dee_model::catalog::Catalog;
use dee_model::ids::ConnectionId;
use dee_model::theme::Theme;

use crate::harness::{Harness, RULES, catalog};

fn translated_into(locales: &[&str]) -> Catalog {
    let mut catalog = catalog();
    catalog.locales.source = "en".to_owned();
    catalog.locales.catalogues = locales.iter().map(|it| ((*it).to_owned(), Arc::default())).collect();
    catalog
}

fn languages(harness: &mut Harness) -> Vec<String> {
    let locale = |told| if let ToClient::Language(it) = told { Some(it.locale) } else { None };
    harness.sent_to_clients().into_iter().filter_map(locale).collect()
}

#[test]
fn a_language_follows_the_welcome_and_each_change_of_locale_or_catalogues() {
    let mut harness = Harness::new(translated_into(&["fr"]));
    harness.join(1);
    assert_eq!(languages(&mut harness), ["en"]);
    harness.client_sends(1, FromClient::Locale("fr_ca".to_owned()));
    assert_eq!(languages(&mut harness), ["fr"]);
    assert!(matches!(harness.sent_to_rules().last(), Some(ToConceptual::Locale(_, it)) if it == "fr-CA"));
    for (locales, expected) in [(&["fr"][..], &[][..]), (&["fr", "fr-CA"], &["fr-CA"]), (&[], &["en"])] {
        harness.receive(RULES, ToGateway::Catalog(translated_into(locales).into()));
        assert_eq!(languages(&mut harness), expected);
    }
}

#[test]
fn a_flood_of_locales_costs_a_few_catalogues_and_the_last_one_holds() {
    let mut harness = Harness::new(translated_into(&["fr", "pl"]));
    harness.join(1);
    for tag in ["fr"; 200].into_iter().chain(["pl"]) {
        harness.client_sends(1, FromClient::Locale(tag.to_owned()));
    }
    harness.ticks(90);
    let sent = languages(&mut harness);
    assert!(sent.len() <= 10 && sent.last().unwrap() == "pl", "{sent:?}");
}

#[test]
fn a_visitor_gets_the_title_screen_and_may_fetch_only_its_assets() {
    let mut catalog = translated_into(&["fr"]);
    for (name, hash) in [("font.ttf", 1), ("boss.glb", 2)] {
        catalog.assets.insert(name.to_owned(), Asset { hash: Hash([hash; 32]), bytes: 3, needs: Vec::new() });
    }
    catalog.theme = Arc::new(Theme { fonts: vec!["font.ttf".to_owned()], ..Theme::default() });
    let mut harness = Harness::new(catalog);
    harness.gateway.set_page_url("http://game/".to_owned());
    harness.gateway.client_connected(harness.now, ConnectionId(1), None);
    let fetch = |hash| FromClient::Fetch(Fetch { hash: Hash([hash; 32]), offset: 0, bytes: 3 });
    harness.client_sends(1, FromClient::Title(Some("fr-FR".to_owned())));
    harness.client_sends(1, fetch(1));
    harness.receive(RULES, ToGateway::Asset(Hash([1; 32]), Some("abc".into())));
    harness.ticks(3);
    let told = harness.sent_to_clients();
    let [ToClient::Title(title), ToClient::Chunk(chunk)] = &told[..] else { panic!("{told:?}") };
    assert_eq!((&*title.language.locale, title.page_url.as_deref()), ("fr", Some("http://game/")));
    assert_eq!((title.assets.len(), &chunk.bytes[..]), (1, &b"abc"[..]));
    harness.client_sends(1, fetch(2));
    assert!(matches!(harness.gateway.drain_clients().last(), Some((_, ClientOutput::Close(_)))));
    assert!(harness.sent_to_rules().is_empty());
}
