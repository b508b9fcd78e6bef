//! What the HTTP API asks of the rules. Whatever changes anything is in the audit log, in the same commit.

mod charts;
mod classes;
pub(crate) mod edit_mode;
mod editing;
mod entities;
mod export;
mod json;
mod rehearsal;
mod tracer;

use dee_admin_protocol::console::{
    Ask, Caller, Evaluated, Game, MAX_PAGE_ITEMS, Mistake, Page, Refusal, RefusalKind, Told, Window,
};
use dee_admin_protocol::operator::Call;
use dee_client_protocol::message::GuestProof;
use dee_model::ids::{EntityId, NodeId};
use dee_script::Diagnostic;
use serde_json::json;

pub(crate) use self::export::{is_identifier, literal};
pub(crate) use self::tracer::{Tracer, locals};
use crate::Conceptual;
use crate::runtime::Failure;

pub(crate) fn invalid(why: impl Into<String>) -> Refusal {
    Refusal::new(RefusalKind::Invalid, why)
}

pub(crate) fn missing(why: impl Into<String>) -> Refusal {
    Refusal::new(RefusalKind::Missing, why)
}

fn mistake(Diagnostic { file, line, message }: Diagnostic) -> Mistake {
    Mistake { file, line, message }
}

/// Refuses content, or a chunk, for its mistakes.
fn mistaken(errors: Vec<Diagnostic>) -> Refusal {
    let detail = errors.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n");
    Refusal { errors: errors.into_iter().map(mistake).collect(), ..invalid(detail) }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused(reason) => Self::new(RefusalKind::Conflict, reason),
            Failure::Fault(fault) => Self { detail: fault.to_string(), ..mistaken(vec![fault.diagnostic]) },
        }
    }
}

/// The first items of a list, each of which comes with where a page would start at it.
pub(crate) fn page<T>(mut items: impl Iterator<Item = (u64, T)>, window: Window) -> Page<T> {
    let taken = items.by_ref().take(window.limit.clamp(1, MAX_PAGE_ITEMS) as usize);
    Page { items: taken.map(|(_, item)| item).collect(), next: items.next().map(|(place, _)| place) }
}

impl Conceptual {
    /// Gives nothing for a password, whose answer is sent once it has been checked.
    pub(crate) fn take_ask(
        &mut self,
        caller: &str,
        ask: Ask,
        from: (NodeId, Call),
    ) -> Option<Result<Told, Refusal>> {
        match ask {
            Ask::SignUp(name, password, address, token) => {
                let proof = GuestProof { token: token.clone(), pass: token };
                self.sign_in((name, password, address), Some(proof), from);
            }
            Ask::SignIn(name, password, address) => self.sign_in((name, password, address), None, from),
            ask => {
                let audited = self.privileged(&ask);
                let told = self.answer_ask(caller, ask);
                let did_nothing = |told: &Told| matches!(told, Told::Change(change) if !change.changed);
                if let Some((subject, action)) =
                    audited.filter(|_| told.as_ref().is_ok_and(|told| !did_nothing(told)))
                {
                    self.audit(caller, &subject, &action);
                }
                return Some(told);
            }
        }
        None
    }

    /// What the audit log is to say of an ask, unless it changes nothing or is noted where it is done.
    fn privileged(&self, ask: &Ask) -> Option<(String, String)> {
        let entity = |id: &EntityId| self.state.borrow().describe_with_id(*id);
        Some(match ask {
            Ask::MakeToken(name, role, _) => {
                (name.clone(), format!("make a token with the role {}", role.name()))
            }
            Ask::RevokeToken(name) => (name.clone(), "revoke the token".to_owned()),
            Ask::Pass => ("pass".to_owned(), "make a pass for bots or for dee play".to_owned()),
            Ask::Audit(action) => ("cluster".to_owned(), action.clone()),
            Ask::SetFields(id, fields) => (entity(id), format!("set {}", json!(fields))),
            Ask::Spawn(spawn) => (spawn.entity_type.clone(), format!("spawn {}", json!(spawn))),
            Ask::Move(id, spot) => (entity(id), format!("move {}", json!(spot))),
            Ask::Destroy(id) => (entity(id), "destroy".to_owned()),
            Ask::Verb(id, verb, actor, args) => {
                (entity(id), format!("{verb} as {}, {}", entity(actor), json!(args)))
            }
            Ask::Trace(id, true) => (entity(id), "trace".to_owned()),
            Ask::SetCell(cell) => {
                (cell.sheet.clone(), format!("set {}.{} to {}", cell.row, cell.column, cell.value))
            }
            Ask::Edit(edit) if !edit.dry_run => {
                let paths =
                    edit.write.iter().map(|file| &*file.path).chain(edit.delete.iter().map(String::as_str));
                (paths.collect::<Vec<_>>().join(", "), "edit".to_owned())
            }
            _ => return None,
        })
    }

    fn answer_ask(&mut self, caller: &str, ask: Ask) -> Result<Told, Refusal> {
        let state = self.state.clone();
        Ok(match ask {
            Ask::SignUp(..) | Ask::SignIn(..) => unreachable!("a password is answered later"),
            Ask::SignOut(token) => {
                self.change(|state| state.sign_out(&token));
                Told::Done
            }
            Ask::Whose(token) => Told::Caller(state.borrow().whose(&token)?),
            Ask::MakeToken(name, role, seconds) => Told::Grant(self.make_token(name, role, seconds)?),
            Ask::Pass => Told::Grant(self.make_pass()),
            Ask::Tokens => Told::Tokens(state.borrow().named_tokens()),
            Ask::RevokeToken(name) => self.change(|state| state.revoke_token(&name).map(|()| Told::Done))?,
            Ask::Accounts(search, filter, window) => {
                Told::Accounts(state.borrow().list_accounts(&search, filter, window))
            }
            Ask::Account(name) => Told::Account(state.borrow().known_account(&name)?),
            Ask::Moderate(name, moderation, role) => {
                let caller = Caller { name: caller.to_owned(), role };
                Told::Account(self.change(|state| state.moderate_as(&caller, &name, moderation))?)
            }
            Ask::Records(ledger, filter, window) => {
                Told::Records(state.borrow().list_records(ledger, &filter, window))
            }
            Ask::CloseReport(number, closed) => {
                self.change(|state| state.close_report(caller, number, closed).map(|()| Told::Done))?
            }
            Ask::Audit(_) => Told::Done,

            Ask::Search(search, window) => Told::Entities(state.borrow().search(&search, window)?),
            Ask::Entity(id) => Told::Entity(self.detail(id)?),
            Ask::SetFields(id, fields) => Told::Entity(self.set_fields(id, fields)?),
            Ask::Spawn(spawn) => Told::Entity(self.spawn_for_console(spawn)?),
            Ask::Move(id, spot) => {
                self.change_entity(id, "a move from the console", |state| state.move_for_console(id, &spot))?;
                Told::Done
            }
            Ask::Destroy(id) => self.destroy_for_console(id).map(|()| Told::Done)?,
            Ask::Verb(id, verb, actor, args) => {
                self.verb_for_console(id, verb, actor, args).map(|()| Told::Done)?
            }
            Ask::Eval(source) => {
                let (value, printed) = self.eval(&source, Some(caller))?;
                Told::Evaluated(Evaluated { value: value.to_json(), printed })
            }
            Ask::Trace(id, on) => self.trace(id, on).map(|()| Told::Done)?,
            Ask::Recording(number) => Told::Recording(self.profile.tracer.recording(number)?),
            Ask::Worlds(window) => Told::Worlds(state.borrow().list_worlds(window)),
            Ask::Map(world, area, most) => Told::Map(state.borrow().chart(&world, area, most)?),
            Ask::ExportWorld(world) => Told::Files(vec![state.borrow().export_world(&world, &self.rules)?]),

            Ask::Game => Told::Game(Game {
                title: self.rules.content.title.clone(),
                content_version: self.history.version().0,
            }),
            Ask::Classes => Told::Classes(self.describe_classes()),
            Ask::Types => Told::Types(state.borrow().describe_types()),
            Ask::Spread(family, field) => Told::Spread(state.borrow().spread(&family, &field)?),
            Ask::Sheets => Told::Sheets(self.describe_sheets()),
            Ask::SetCell(cell) => Told::Change(self.set_cell(&cell, caller)?),
            Ask::Files => Told::Files(self.own_files()),
            Ask::Edit(edit) => Told::Change(self.edit_files(edit, caller)?),
            Ask::ExportContent => Told::Files(self.export_content()),
            Ask::Faults => Told::Faults(self.log.faults_with_locals()),
        })
    }
}
