//! Accounts as staff see them, what can be done to one, and the logs of reports, chat and privileged actions.

use std::collections::HashMap;

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::{StatusCode, Uri, header};
use axum::response::IntoResponse;
use dee_admin_protocol::RulesRequest;
use dee_admin_protocol::accounts::{
    Account, AccountFilter, AccountRole, Moderation, RecordFilter, ScriptOwner, StaffLog, StaffRecord,
};
use dee_admin_protocol::paging::{MAX_PAGE_ITEMS, PageRequest};
use dee_model::interface::ValueKind;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use crate::admin_client::reply;
use crate::hypermedia::{Form, Linked, List, Paging, segment};
use crate::problem::{Problem, Result};
use crate::state::{Admin, Routes, Who};

/// A shorter mute or ban would be over before anyone knew of it.
const MIN_SECONDS: f64 = 1.0;

pub(super) fn operations() -> Routes {
    Routes::new()
        .routes(routes!(list_accounts))
        .routes(routes!(get_account))
        .routes(routes!(moderate))
        .routes(routes!(set_role))
        .routes(routes!(forget_password))
        .routes(routes!(list_reports))
        .routes(routes!(close_report))
        .routes(routes!(list_chat))
        .routes(routes!(export_chat))
        .routes(routes!(list_audit))
        .routes(routes!(list_script_owners))
}

/// An account, and its connection if it has one.
#[derive(Serialize, ToSchema)]
struct Player {
    #[serde(flatten)]
    account: Account,
    connection: Option<Connection>,
}

/// A player's connection.
#[derive(Clone, Serialize, ToSchema)]
struct Connection {
    /// The gateway that holds it.
    gateway: String,
    /// The time there and back.
    round_trip_ms: f64,
    /// UDP payload to the player since it opened.
    sent_bytes: u64,
    /// UDP payload from the player since it opened.
    received_bytes: u64,
}

/// Describes accounts for a caller of some role.
async fn describer(admin: &Admin, role: AccountRole) -> Result<impl Fn(Account) -> Linked<Player>> {
    let mut connections = HashMap::new();
    for node in admin.status().await?.nodes {
        for link in node.report.into_iter().flat_map(|report| report.clients) {
            let (gateway, round_trip_ms) = (node.peer.name.clone(), link.round_trip_ms.into());
            let (sent_bytes, received_bytes) = (link.sent_bytes, link.received_bytes);
            connections
                .insert(link.avatar.0, Connection { gateway, round_trip_ms, sent_bytes, received_bytes });
        }
    }
    Ok(move |account: Account| {
        let href = format!("/api/accounts/{}", segment(&account.name));
        let connection = account.avatar.and_then(|avatar| connections.get(&avatar).cloned());
        let avatar = account.avatar.filter(|_| role >= AccountRole::Designer);
        let avatar = avatar.map(|avatar| ("avatar", format!("/api/entities/{avatar}")));
        let forms = forms(&account, &href, role);
        Linked::new(Player { account, connection }).link("self", href).links(avatar).forms(forms)
    })
}

fn forms(account: &Account, href: &str, role: AccountRole) -> Vec<Form> {
    let act = |name, title| Form::post(name, title, format!("{href}/actions")).value("action", name);
    let (text, number, operator) = (ValueKind::String, ValueKind::Number, role == AccountRole::Operator);
    let forms = [
        (!account.muted, act("mute", "Mute").required("seconds", number).at_least(MIN_SECONDS)),
        (account.muted, act("unmute", "Unmute")),
        (account.online, act("kick", "Kick").required("reason", text)),
        (
            !account.banned,
            act("ban", "Ban").required("reason", text).optional("seconds", number).at_least(MIN_SECONDS),
        ),
        (account.banned, act("unban", "Unban")),
        (account.name_approved != Some(true), act("approve_name", "Approve name")),
        (account.name_approved != Some(false), act("reject_name", "Reject name")),
        (
            operator,
            Form::new("set_role", "Set role", "PUT", format!("{href}/role"))
                .choice("role", AccountRole::ALL.map(AccountRole::name)),
        ),
        (
            operator && !account.guest,
            Form::new("forget_password", "Forget password", "DELETE", format!("{href}/password")),
        ),
        (operator, Form::post("reset_password", "Reset password", format!("{href}/password-resets"))),
        (operator, Form::new("export", "Export", "GET", format!("{href}/export"))),
        (operator, Form::post("erase", "Erase", format!("{href}/erasure")).required("name", text)),
    ];
    let outranked = operator || role > account.role;
    forms.into_iter().filter(|(offered, _)| *offered && outranked).map(|(_, form)| form).collect()
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct AccountsQuery {
    /// Part of a name, in any letter case.
    search: Option<String>,
    /// Which to list.
    filter: Option<AccountFilter>,
}

/// List accounts.
#[utoipa::path(get, path = "/api/accounts", params(AccountsQuery, Paging), security(("bearer" = ["moderator"])),
    responses((status = OK, body = List<Player>)))]
async fn list_accounts(
    admin: Admin,
    who: Who,
    uri: Uri,
    Query(query): Query<AccountsQuery>,
    paging: Query<Paging>,
) -> Result<Json<List<Player>>> {
    let request = RulesRequest::Accounts(
        query.search.unwrap_or_default(),
        query.filter.unwrap_or_default(),
        paging.page_request()?,
    );
    let list = List::new(
        &uri,
        reply!(admin.rules(who.name(), request).await?, Accounts),
        describer(&admin, who.caller.role).await?,
    );
    Ok(Json(
        list.link("online", "/api/accounts?filter=online")
            .link("unapproved", "/api/accounts?filter=unapproved"),
    ))
}

type Described = Result<Json<Linked<Player>>>;

async fn describe(admin: Admin, who: Who, request: RulesRequest) -> Described {
    let account = reply!(admin.rules(who.name(), request).await?, Account);
    Ok(Json(describer(&admin, who.caller.role).await?(account)))
}

async fn act(admin: Admin, who: Who, name: String, action: Moderation) -> Described {
    let role = who.caller.role;
    describe(admin, who, RulesRequest::Moderate(name, action, role)).await
}

/// Describe an account.
#[utoipa::path(get, path = "/api/accounts/{name}", params(("name" = String, Path)),
    security(("bearer" = ["moderator"])), responses((status = OK, body = Linked<Player>)))]
async fn get_account(admin: Admin, who: Who, Path(name): Path<String>) -> Described {
    describe(admin, who, RulesRequest::Account(name)).await
}

/// What a moderator does. A ban without `seconds` is for ever.
#[derive(Deserialize, ToSchema)]
#[serde(tag = "action", rename_all = "snake_case")]
enum Action {
    Mute { seconds: f64 },
    Unmute,
    Kick { reason: String },
    Ban { seconds: Option<f64>, reason: String },
    Unban,
    ApproveName,
    RejectName,
}

/// Mute, kick or ban an account of a lower role, or judge its name.
#[utoipa::path(post, path = "/api/accounts/{name}/actions", params(("name" = String, Path)), request_body = Action,
    security(("bearer" = ["moderator"])), responses((status = OK, body = Linked<Player>)))]
async fn moderate(admin: Admin, who: Who, Path(name): Path<String>, Json(action): Json<Action>) -> Described {
    let action = match action {
        Action::Mute { seconds } | Action::Ban { seconds: Some(seconds), .. } if seconds < MIN_SECONDS => {
            return Err(Problem::invalid(format!("a mute or a ban lasts at least {MIN_SECONDS} s")));
        }
        Action::Mute { seconds } => Moderation::Mute(seconds),
        Action::Unmute => Moderation::Unmute,
        Action::Kick { reason } => Moderation::Kick(reason),
        Action::Ban { seconds, reason } => Moderation::Ban(seconds, reason),
        Action::Unban => Moderation::Unban,
        Action::ApproveName => Moderation::ApproveName(true),
        Action::RejectName => Moderation::ApproveName(false),
    };
    act(admin, who, name, action).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewRole {
    role: AccountRole,
}

/// Give an account a role.
#[utoipa::path(put, path = "/api/accounts/{name}/role", params(("name" = String, Path)), request_body = NewRole,
    security(("bearer" = ["operator"])), responses((status = OK, body = Linked<Player>)))]
async fn set_role(admin: Admin, who: Who, Path(name): Path<String>, Json(body): Json<NewRole>) -> Described {
    act(admin, who, name, Moderation::SetRole(body.role)).await
}

/// Forget an account's password and providers, and close it until someone signs up for it with a named token of its name.
#[utoipa::path(delete, path = "/api/accounts/{name}/password", params(("name" = String, Path)),
    security(("bearer" = ["operator"])), responses((status = OK, body = Linked<Player>)))]
async fn forget_password(admin: Admin, who: Who, Path(name): Path<String>) -> Described {
    act(admin, who, name, Moderation::ForgetPassword).await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct RecordsQuery {
    /// Part of the author, the subject or the text, in any letter case.
    search: Option<String>,
    /// Whether only the reports that are closed, or only those that are open.
    closed: Option<bool>,
}

async fn records(
    (admin, who, uri): (Admin, Who, Uri),
    log: StaffLog,
    Query(RecordsQuery { search, closed }): Query<RecordsQuery>,
    paging: &Paging,
) -> Result<List<StaffRecord>> {
    let request = RulesRequest::Records(
        log,
        RecordFilter { text: search.unwrap_or_default(), closed },
        paging.page_request()?,
    );
    Ok(List::new(&uri, reply!(admin.rules(who.name(), request).await?, Records), |record| {
        let is_open = record.closed_by.is_none();
        let (name, title) = if is_open { ("close", "Close") } else { ("reopen", "Reopen") };
        let form = Form::new(name, title, "PATCH", format!("/api/reports/{}", record.number));
        Linked::new(record).forms((log == StaffLog::Reports).then(|| form.value("closed", is_open)))
    }))
}

/// List players' reports of each other, newest first.
#[utoipa::path(get, path = "/api/reports", params(RecordsQuery, Paging), security(("bearer" = ["moderator"])),
    responses((status = OK, body = List<StaffRecord>)))]
async fn list_reports(
    admin: Admin,
    who: Who,
    uri: Uri,
    query: Query<RecordsQuery>,
    paging: Query<Paging>,
) -> Result<Json<List<StaffRecord>>> {
    records((admin, who, uri), StaffLog::Reports, query, &paging).await.map(Json)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ReportState {
    closed: bool,
}

/// Close a report that has been dealt with, or open it again.
#[utoipa::path(patch, path = "/api/reports/{number}", params(("number" = u64, Path)), request_body = ReportState,
    security(("bearer" = ["moderator"])), responses((status = NO_CONTENT)))]
async fn close_report(
    admin: Admin,
    who: Who,
    Path(number): Path<u64>,
    Json(state): Json<ReportState>,
) -> Result<StatusCode> {
    admin
        .rules(who.name(), RulesRequest::CloseReport(number, state.closed))
        .await
        .map(|_| StatusCode::NO_CONTENT)
}

/// List what has been said, newest first.
#[utoipa::path(get, path = "/api/chat", params(RecordsQuery, Paging), security(("bearer" = ["moderator"])),
    responses((status = OK, body = List<StaffRecord>)))]
async fn list_chat(
    admin: Admin,
    who: Who,
    uri: Uri,
    query: Query<RecordsQuery>,
    paging: Query<Paging>,
) -> Result<Json<List<StaffRecord>>> {
    Ok(Json(records((admin, who, uri), StaffLog::Chat, query, &paging).await?.link("csv", "/api/chat.csv")))
}

/// List privileged actions, newest first.
#[utoipa::path(get, path = "/api/audit", params(RecordsQuery, Paging), security(("bearer" = ["operator"])),
    responses((status = OK, body = List<StaffRecord>)))]
async fn list_audit(
    admin: Admin,
    who: Who,
    uri: Uri,
    query: Query<RecordsQuery>,
    paging: Query<Paging>,
) -> Result<Json<List<StaffRecord>>> {
    records((admin, who, uri), StaffLog::Audit, query, &paging).await.map(Json)
}

/// The whole chat log, as a sheet.
#[utoipa::path(get, path = "/api/chat.csv", security(("bearer" = ["moderator"])),
    responses((status = OK, body = String, content_type = "text/csv")))]
async fn export_chat(admin: Admin, who: Who) -> Result<impl IntoResponse> {
    let mut rows = vec![["time", "by", "channel", "text"].map(str::to_owned)];
    let mut window = Some(PageRequest { from: None, limit: MAX_PAGE_ITEMS });
    while let Some(this) = window {
        let page = reply!(
            admin
                .rules(who.name(), RulesRequest::Records(StaffLog::Chat, RecordFilter::default(), this))
                .await?,
            Records
        );
        window = page.next.map(|next| PageRequest { from: Some(next), ..this });
        rows.extend(
            page.items.into_iter().map(|it| [it.time.to_string(), it.by, it.subject, it.text].map(as_text)),
        );
    }
    let mut sheet =
        csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(Vec::new());
    rows.iter().try_for_each(|row| sheet.write_record(row)).map_err(Problem::unavailable)?;
    Ok((
        [(header::CONTENT_TYPE, "text/csv; charset=utf-8")],
        sheet.into_inner().map_err(Problem::unavailable)?,
    ))
}

/// A spreadsheet would run a cell that begins like a formula.
fn as_text(cell: String) -> String {
    if cell.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell }
}

/// List the owners of players' scripts, the costliest first.
#[utoipa::path(get, path = "/api/script-owners", params(Paging), security(("bearer" = ["moderator"])),
    responses((status = OK, body = List<ScriptOwner>)))]
async fn list_script_owners(
    admin: Admin,
    uri: Uri,
    paging: Query<Paging>,
) -> Result<Json<List<ScriptOwner>>> {
    let owners = paging.slice(reply!(admin.rules("", RulesRequest::ScriptOwners).await?, ScriptOwners))?;
    Ok(Json(List::new(&uri, owners, |owner: ScriptOwner| {
        let account =
            owner.account.as_deref().map(|name| ("account", format!("/api/accounts/{}", segment(name))));
        Linked::new(owner).links(account)
    })))
}
