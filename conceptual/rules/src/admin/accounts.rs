//! Exporting and erasing an account, and the title screen that comes before one.

use dee_accounts::replace_name;
use dee_admin_protocol::accounts::AccountRole;
use dee_admin_protocol::{AdminError, AdminErrorKind, AdminReply};
use dee_compiler::See;
use dee_model::asset::Hash;
use dee_model::ids::EntityId;
use dee_model::secret::Secret;
use dee_model::theme::TitleScreen;
use dee_store::{RowKey, RowKind};
use serde_json::{Value as Json, json};

use super::{entities, json};
use crate::admin_errors::missing;
use crate::receipts::Receipts;
use crate::sign_in::SignIn;
use crate::transaction::Transactions;

/// Who an export is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Recipient {
    Operator,
    /// The account's own player, from whom the game's hidden fields stay hidden.
    Player,
}

pub(super) fn export(tx: &Transactions, name: &str, recipient: Recipient) -> Result<Json, AdminError> {
    let state = tx.state.borrow();
    let name = state.accounts().find(name)?.name;
    let (account, avatar) = (state.accounts().export(&name), state.entities.avatar_of(&name));
    let mut export = json!(if recipient == Recipient::Player { account.for_its_player() } else { account });
    let held = avatar.into_iter().flat_map(|avatar| state.holdings.with_contents(avatar));
    let held = held.filter(|id| Some(*id) != avatar).map(|id| export_entity(tx, id, recipient));
    export["locale"] = json!(avatar.and_then(|avatar| state.locales.of(avatar)));
    export["avatar"] = json!(avatar.map(|id| export_entity(tx, id, recipient)).transpose()?);
    export["held"] = held.collect::<Result<_, _>>()?;
    json::make_plain(&mut export);
    Ok(export)
}

fn export_entity(tx: &Transactions, id: EntityId, recipient: Recipient) -> Result<Json, AdminError> {
    let (state, mut detail) = (tx.state.borrow(), entities::detail(tx, id)?);
    let blueprint = entities::existing(&state, id)?.1;
    let mut export = json!(detail.entity);
    if recipient == Recipient::Operator {
        export["timers"] = json!(detail.timers);
    } else {
        detail
            .fields
            .retain(|name, _| blueprint.slot(name).is_some_and(|slot| slot.field.see != See::Nobody));
    }
    export["fields"] = detail.fields.into();
    export["holder"] = json!(detail.holder);
    export["team"] = json!(detail.team);
    export["visual"] = detail.visual;
    Ok(export)
}

pub(super) fn export_own(
    tx: &mut Transactions,
    sign_in: &mut SignIn,
    token: &Secret,
) -> Result<Json, AdminError> {
    let name = tx.state.borrow().accounts().authenticate(token)?.name;
    // Otherwise a player could push everything else out of the audit log.
    sign_in.count_attempt(tx, &name)?;
    export(tx, &name, Recipient::Player).inspect(|_| tx.audit(&name, &name, "export the account"))
}

/// The avatar's `on_destroy` runs first, so that a game can take the player out of its own tables. It cannot refuse.
pub(super) fn erase(
    tx: &mut Transactions,
    receipts: &mut Receipts,
    by: &str,
    name: &str,
) -> Result<(), AdminError> {
    let account = tx.state.borrow().accounts().find(name)?;
    if let Some(avatar) = account.avatar.map(EntityId) {
        tx.force_destroy(avatar);
        tx.state.borrow_mut().entities.forget_name_of_destroyed(avatar);
        tx.journal.mark(RowKey::of(RowKind::Entity, avatar));
    }
    let name = &account.name;
    tx.change(|state| state.accounts_mut().erase(by, name));
    receipts.forget(name, tx.journal.changes());
    tx.log.rewrite(|line| replace_name(line, name, "(erased)"));
    tx.journal.request_purge();
    Ok(())
}

pub(super) fn erase_own(
    tx: &mut Transactions,
    receipts: &mut Receipts,
    token: &Secret,
) -> Result<(), AdminError> {
    let caller = tx.state.borrow().accounts().authenticate(token)?;
    // Staff could otherwise take their own name out of the audit log.
    if caller.role.max(tx.state.borrow().accounts().role(&caller.name)) != AccountRole::Player {
        return Err(AdminError::new(
            AdminErrorKind::Conflict,
            "ask an operator to erase an account that has a role",
        ));
    }
    erase(tx, receipts, &caller.name, &caller.name)
}

pub(super) fn title(tx: &Transactions) -> AdminReply {
    let catalog = tx.catalog();
    AdminReply::Title(Box::new(TitleScreen {
        locales: catalog.locales.clone(),
        ..catalog.title_screen(None)
    }))
}

pub(super) fn title_asset(tx: &Transactions, hash: Hash) -> Result<AdminReply, AdminError> {
    let is_public = tx.catalog().title_screen(None).assets.values().any(|asset| asset.hash == hash);
    let bytes = tx.vm().content.assets.bytes(hash).filter(|_| is_public);
    bytes.map(AdminReply::Asset).ok_or_else(|| missing("the title screen has no such asset"))
}
