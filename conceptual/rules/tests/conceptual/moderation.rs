//! Trust, moderation and the logs.

use dee_admin_protocol::accounts::{AccountFilter, RecordFilter, StaffLog};
use dee_admin_protocol::paging::PageRequest;
use dee_admin_protocol::{AdminReply, RulesRequest};
use dee_client_protocol::message::ToClient;
use dee_cluster_protocol::message::{ToConceptual, Violation};
use dee_model::ids::ConnectionId;
use dee_model::interface::built_in;
use dee_model::value::Value;
use dee_store::Store;
use serde_json::json;

use crate::accounts::guest;
use crate::rig::{Rig, assert_contains, game};

const ADA: &str = "dee.account(dee.player('ada'))";

impl Rig {
    fn trust(&mut self) -> f64 {
        (self.eval(&format!("{ADA}.trust")).as_f64().unwrap() * 1000.0).round() / 1000.0
    }

    /// A log, newest first.
    pub(crate) fn log(&mut self, ledger: StaffLog) -> Vec<String> {
        let Ok(AdminReply::Records(page)) = self.ask(RulesRequest::Records(
            ledger,
            RecordFilter::default(),
            PageRequest { from: None, limit: 500 },
        )) else {
            panic!()
        };
        page.items
            .iter()
            .map(|record| format!("{}: {}: {}", record.by, record.subject, record.text))
            .collect()
    }

    fn grants(&mut self) -> Vec<bool> {
        let grant = |message| if let ToClient::Trusted(trusted) = message { Some(trusted) } else { None };
        self.take_client_messages(1).into_iter().filter_map(grant).collect()
    }
}

#[test]
fn a_violation_ends_trusted_movement_until_trust_has_been_regained() {
    let mut files = game("", "");
    files.insert("game.toml".to_owned(), "avatar = 'player'\n[trusted_movement]".to_owned());
    let mut rig = Rig::with(files, Store::in_memory().unwrap());
    rig.join(1, "ada");
    assert_eq!((rig.grants(), rig.trust()), (vec![true], 1.0));
    for _ in 0..2 {
        rig.client(ToConceptual::Violation(ConnectionId(1), Violation::FalseMove));
    }
    assert_eq!((rig.grants(), rig.trust()), (vec![false], 0.85));

    rig.restart();
    rig.connect(1, "ada", 1, true);
    rig.advance(2.0 * 3600.0);
    assert_eq!((rig.grants(), rig.trust()), (vec![false], 0.89));
    rig.advance(3600.0);
    assert_eq!(rig.grants(), [true]);
    rig.save("game.toml", "avatar = 'player'").unwrap();
    assert_eq!(rig.grants(), [false]);
}

#[test]
fn guessing_at_verbs_costs_trust_except_just_after_a_reload() {
    let mut rig = Rig::new("", "");
    let ada = rig.join(1, "ada");
    rig.act(1, ada, "give_me_coins", &[]).unwrap_err();
    assert_eq!((rig.trust(), rig.grants()), (0.98, vec![]));
    rig.advance(2.0);
    rig.save("rules/game.lua", "-- A verb has gone.").unwrap();
    rig.act(1, ada, "give_me_coins", &[]).unwrap_err();
    assert_eq!(rig.trust(), 0.98);
}

#[test]
fn reports_cannot_be_farmed_by_one_player_or_by_many_accounts() {
    let mut rig = Rig::new("", "");
    let (ada, bob) = (rig.join(1, "ada"), rig.join(2, "bob"));
    let args = [("player", Value::Entity(ada)), ("reason", "rude".into())];
    assert_eq!(rig.act(2, bob, built_in::REPORT, &args), Ok(()));
    assert_contains(&rig.act(2, bob, built_in::REPORT, &args).unwrap_err(), "already");
    assert_contains(&rig.act(1, ada, built_in::REPORT, &args).unwrap_err(), "yourself");
    rig.restart();
    assert_eq!(rig.eval(&format!("({ADA}:report(dee.player('bob'), 'again'))")), json!(false));
    assert_eq!((rig.trust(), rig.log(StaffLog::Reports)), (0.95, vec!["bob: ada: rude".to_owned()]));

    for n in 3..30 {
        rig.join(n, &format!("puppet{n}"));
        rig.eval(&format!("{ADA}:report(dee.player('puppet{n}'), 'me too')"));
    }
    assert_eq!(rig.trust(), 0.5);
    let spree = "local made = 0 for _, other in ipairs(dee.players()) do
                   made = made + (dee.account(other):report(dee.player('ada'), '') and 1 or 0) end return made";
    assert_eq!(rig.eval(spree), json!(20));
}

#[test]
fn moderation_is_undone_with_its_transaction() {
    let mut rig = Rig::new("", "");
    let ada = rig.join(1, "ada");
    let all =
        "a:kick('out') a:ban() a:mute(9) a:set_role('operator') a:approve_name(true) a:log_chat('say', 'hi')";
    rig.refuses(&format!("local a = {ADA} {all} error('undo')"), "undo");
    let read = format!("local a = {ADA} return a.online, a.banned, a.muted, a.role, a.name_approved");
    assert_eq!(rig.eval(&read), json!([true, false, false, "player", false]));
    assert_eq!(
        (rig.verdict(1), rig.log(StaffLog::Chat), rig.log(StaffLog::Audit)),
        (Some(Ok(ada)), vec![], vec![])
    );

    rig.eval(&format!("local a = {ADA} {all}"));
    rig.restart();
    assert_eq!(rig.eval(&read), json!([false, true, true, "operator", true]));
    assert_eq!(rig.log(StaffLog::Chat), ["ada: say: hi"]);
    assert_eq!(
        rig.log(StaffLog::Audit)[1..3],
        ["rules: ada: approve name", "rules: ada: set role to operator"]
    );
    rig.advance(9.0);
    assert_eq!(
        rig.eval(&format!("{ADA}.muted, dee.account(dee.spawn('crate')) == nil")),
        json!([false, true])
    );
    rig.refuses(&format!("{ADA}:set_role('moderater')"), r#"did you mean "moderator"?"#);
}

#[test]
fn a_kick_ends_the_session_and_a_ban_lasts_its_time() {
    let mut rig = Rig::new("", "");
    rig.join(1, "ada");
    rig.eval(&format!("{ADA}:kick('Calm down.')"));
    assert_eq!((rig.verdict(1), rig.eval("#dee.players()")), (Some(Err("Calm down.".to_owned())), json!(0)));
    rig.connect(2, "ada", 1, true);
    assert!(rig.verdict(2).unwrap().is_err());

    rig.join(3, "ada");
    rig.eval(&format!("{ADA}:ban(7200, 'Spam.') dee.player('ada'):destroy()"));
    rig.restart();
    assert_eq!(rig.visit("ada", guest()).unwrap_err(), "this account is banned for 2 hours: Spam.");
    rig.advance(7200.0);
    assert!(rig.visit("ada", guest()).is_ok());
}

#[test]
fn the_chat_log_keeps_only_its_latest_lines() {
    let mut rig = Rig::new("", "");
    rig.join(1, "ada");
    rig.eval(&format!("local a = {ADA} for n = 1, 20005 do a:log_chat('say', n) end"));
    let Ok(AdminReply::Records(oldest)) = rig.ask(RulesRequest::Records(
        StaffLog::Chat,
        RecordFilter::default(),
        PageRequest { from: Some(7), limit: 9 },
    )) else {
        panic!()
    };
    assert_eq!(
        (Vec::from_iter(oldest.items.iter().map(|line| &*line.text)), oldest.next),
        (vec!["7", "6"], None)
    );
}

#[test]
fn accounts_are_listed_in_pages() {
    let mut rig = Rig::new("", "");
    (1..).zip(["ada", "bob", "Adam", "madam"]).for_each(|(connection, name)| _ = rig.join(connection, name));
    rig.eval(&format!("{ADA}:approve_name(false)"));
    let mut list = |search: &str, filter, from| {
        let Ok(AdminReply::Accounts(page)) =
            rig.ask(RulesRequest::Accounts(search.to_owned(), filter, PageRequest { from, limit: 2 }))
        else {
            panic!()
        };
        (page.items.into_iter().map(|account| account.name).collect::<Vec<_>>().join(" "), page.next)
    };
    let (first, next) = list("ADA", AccountFilter::Online, None);
    assert_eq!((&*first, list("ADA", AccountFilter::Online, next)), ("ada Adam", ("madam".to_owned(), None)));
    assert_eq!(list("", AccountFilter::Unapproved, None).0, "bob Adam");
}

#[test]
fn a_closed_report_stays_closed_after_a_restart_and_is_audited_once() {
    let mut rig = Rig::new("", "");
    rig.join(1, "ada");
    rig.join(2, "bob");
    rig.eval("dee.account(dee.player('bob')):report(dee.player('ada'), 'rude')");
    for _ in 0..2 {
        rig.ask(RulesRequest::CloseReport(1, true)).unwrap();
    }
    assert_eq!(rig.ask(RulesRequest::CloseReport(2, true)).unwrap_err().detail, "there is no report 2");
    rig.restart();
    let closers = [true, false].map(|closed| {
        let filter = RecordFilter { text: "RUDE".to_owned(), closed: Some(closed) };
        let asked =
            rig.ask(RulesRequest::Records(StaffLog::Reports, filter, PageRequest { from: None, limit: 9 }));
        let Ok(AdminReply::Records(page)) = asked else { panic!("{asked:?}") };
        Vec::from_iter(page.items.into_iter().map(|report| report.closed_by))
    });
    assert_eq!(closers, [vec![Some("mod".to_owned())], vec![]]);
    assert_eq!(
        rig.log(StaffLog::Audit).iter().filter(|line| line.ends_with("bob: close report 1")).count(),
        1
    );
}
