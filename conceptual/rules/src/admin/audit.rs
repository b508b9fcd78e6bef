//! What the audit log says of each request.

use dee_admin_protocol::RulesRequest;
use dee_model::ids::EntityId;
use serde_json::json;

use crate::state::State;

/// What the audit log is to say of a request, unless it changes nothing or is noted where it is done.
pub(super) fn subject_and_action(state: &State, request: &RulesRequest) -> Option<(String, String)> {
    let entity = |id: &EntityId| state.entities.describe_with_id(*id);
    Some(match request {
        RulesRequest::MakeToken(name, role, _) => {
            (name.clone(), format!("make a token with the role {}", role.name()))
        }
        RulesRequest::RevokeToken(name) => (name.clone(), "revoke the token".to_owned()),
        RulesRequest::MakeReset(name) => {
            (name.trim().to_owned(), "make a link that resets the password".to_owned())
        }
        RulesRequest::ExportAccount(name) => (name.trim().to_owned(), "export the account".to_owned()),
        RulesRequest::MakePass => ("pass".to_owned(), "make a pass for bots or for dee play".to_owned()),
        RulesRequest::Audit(action) => ("cluster".to_owned(), action.clone()),
        RulesRequest::SetFields(id, fields) => (entity(id), format!("set {}", json!(fields))),
        RulesRequest::Spawn(spawn) => (spawn.entity_type.clone(), format!("spawn {}", json!(spawn))),
        RulesRequest::Move(id, spot) => (entity(id), format!("move {}", json!(spot))),
        RulesRequest::Destroy(id) => (entity(id), "destroy".to_owned()),
        RulesRequest::Verb(id, verb, actor, args) => {
            (entity(id), format!("{verb} as {}, {}", entity(actor), json!(args)))
        }
        RulesRequest::Trace(id, true) => (entity(id), "trace".to_owned()),
        RulesRequest::SetCell(cell) => {
            (cell.sheet.clone(), format!("set {}.{} to {}", cell.row, cell.column, cell.value))
        }
        RulesRequest::Edit(edit) if !edit.dry_run => {
            let paths =
                edit.write.iter().map(|file| &*file.path).chain(edit.delete.iter().map(String::as_str));
            (paths.collect::<Vec<_>>().join(", "), "edit".to_owned())
        }
        // Listed in full, so that a new request cannot go unaudited by oversight.
        RulesRequest::SignUp(..)
        | RulesRequest::SignIn(..)
        | RulesRequest::ChangePassword(..)
        | RulesRequest::ResetPassword(..)
        | RulesRequest::Provider(..)
        | RulesRequest::RedeemTicket(..)
        | RulesRequest::Link(..)
        | RulesRequest::ExportOwnAccount(..)
        | RulesRequest::EraseAccount(..)
        | RulesRequest::EraseOwnAccount(..)
        | RulesRequest::Title
        | RulesRequest::TitleAsset(..)
        | RulesRequest::SignOut(..)
        | RulesRequest::Authenticate(..)
        | RulesRequest::Tokens
        | RulesRequest::Accounts(..)
        | RulesRequest::Account(..)
        | RulesRequest::Moderate(..)
        | RulesRequest::Records(..)
        | RulesRequest::CloseReport(..)
        | RulesRequest::Inspect(..)
        | RulesRequest::InspectType(..)
        | RulesRequest::Search(..)
        | RulesRequest::Entity(..)
        | RulesRequest::Worlds(..)
        | RulesRequest::Map(..)
        | RulesRequest::ExportWorld(..)
        | RulesRequest::Game
        | RulesRequest::Classes
        | RulesRequest::Types
        | RulesRequest::FieldStats(..)
        | RulesRequest::Sheets
        | RulesRequest::Files
        | RulesRequest::Edit(..)
        | RulesRequest::ExportContent
        | RulesRequest::Assets
        | RulesRequest::Brains
        | RulesRequest::Reload { .. }
        | RulesRequest::Pull { .. }
        | RulesRequest::Pulled { .. }
        | RulesRequest::History { .. }
        | RulesRequest::Prune { .. }
        | RulesRequest::Rollback { .. }
        | RulesRequest::Tune { .. }
        | RulesRequest::Eval(..)
        | RulesRequest::AuditedEval(..)
        | RulesRequest::Trace(..)
        | RulesRequest::Recording(..)
        | RulesRequest::Logs(..)
        | RulesRequest::Errors
        | RulesRequest::ErrorDetails
        | RulesRequest::Profile
        | RulesRequest::ScriptOwners
        | RulesRequest::Keyed(..) => return None,
    })
}
