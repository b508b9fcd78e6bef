//! The live content: classes, types, sheets and files, its versions, and the ways to change it.

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::Uri;
use dee_admin_protocol::content::{
    CellEdit, ClassInfo, EditOutcome, FieldInfo, FieldStats, FileEdit, Sheet, TextFile, TypeInfo,
};
use dee_admin_protocol::paging::PageRequest;
use dee_admin_protocol::versions::{ContentChange, VersionView};
use dee_admin_protocol::{AuthoredRequest, RulesRequest};
use dee_model::ids::ContentVersion;
use dee_model::interface::ValueKind;
use serde::{Deserialize, Serialize};
use serde_json::Value as JsonValue;
use utoipa::ToSchema;
use utoipa_axum::routes;

use crate::admin_client::reply;
use crate::hypermedia::{Form, Linked, List, Paging, segment};
use crate::problem::{Problem, Result};
use crate::state::{Admin, Routes, Who};

pub(super) fn operations() -> Routes {
    Routes::new()
        .routes(routes!(list_classes))
        .routes(routes!(get_class))
        .routes(routes!(get_spread))
        .routes(routes!(tune))
        .routes(routes!(list_types))
        .routes(routes!(list_sheets))
        .routes(routes!(set_cell))
        .routes(routes!(list_files, edit_files))
        .routes(routes!(export_content))
        .routes(routes!(list_versions))
        .routes(routes!(get_version))
        .routes(routes!(roll_back))
}

type Changed = Result<Json<Linked<EditOutcome>>>;

fn changed(change: EditOutcome) -> Changed {
    let href = format!("/api/versions/{}", change.version);
    Ok(Json(Linked::new(change).link("version", href)))
}

async fn change_version(admin: Admin, request: AuthoredRequest) -> Changed {
    let ContentChange { version, changed: is_new, changes, entities, .. } =
        reply!(admin.request(request.into()).await?, Change);
    changed(EditOutcome { version: version.0, changed: is_new, changes, entities, warnings: Vec::new() })
}

fn linked_class(class: ClassInfo) -> Linked<ClassInfo> {
    let (name, href) = (segment(&class.name), format!("/api/classes/{}", segment(&class.name)));
    let tunes =
        Vec::from_iter(class.fields.iter().filter(|field| field.kind != ValueKind::Entity).map(|field| {
            let href = format!("{href}/fields/{}/default", segment(&field.name));
            let value = FieldInfo { name: "value".to_owned(), required: true, ..field.clone() };
            Form::new(&field.name, &format!("Tune {}", field.name), "PUT", href).fields([value])
        }));
    let parent = class.extends.as_ref().map(|parent| ("parent", format!("/api/classes/{}", segment(parent))));
    Linked::new(class)
        .link("self", href)
        .link("entities", format!("/api/entities?is={name}"))
        .links(parent)
        .forms(tunes)
}

/// List the classes.
#[utoipa::path(get, path = "/api/classes", params(Paging), security(("bearer" = ["designer"])),
    responses((status = OK, body = List<ClassInfo>)))]
async fn list_classes(
    admin: Admin,
    who: Who,
    uri: Uri,
    paging: Query<Paging>,
) -> Result<Json<List<ClassInfo>>> {
    Ok(Json(List::new(
        &uri,
        paging.slice(reply!(admin.rules(who.name(), RulesRequest::Classes).await?, Classes))?,
        linked_class,
    )))
}

/// Describe a class.
#[utoipa::path(get, path = "/api/classes/{name}", params(("name" = String, Path)), security(("bearer" = ["designer"])),
    responses((status = OK, body = Linked<ClassInfo>)))]
async fn get_class(admin: Admin, who: Who, Path(name): Path<String>) -> Result<Json<Linked<ClassInfo>>> {
    let class = reply!(admin.rules(who.name(), RulesRequest::Classes).await?, Classes)
        .into_iter()
        .find(|class| class.name == name);
    Ok(Json(linked_class(class.ok_or_else(|| Problem::not_found(format!("there is no class {name:?}")))?)))
}

/// Sum up a number field over a class's entities.
#[utoipa::path(get, path = "/api/classes/{name}/fields/{field}", params(("name" = String, Path), ("field" = String, Path)),
    security(("bearer" = ["designer"])), responses((status = OK, body = Linked<FieldStats>)))]
async fn get_spread(
    admin: Admin,
    who: Who,
    Path((class, field)): Path<(String, String)>,
) -> Result<Json<Linked<FieldStats>>> {
    Ok(Json(Linked::new(reply!(
        admin.rules(who.name(), RulesRequest::FieldStats(class, field)).await?,
        FieldStats
    ))))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewDefault {
    value: JsonValue,
}

/// Change a field's default, as a new version.
#[utoipa::path(put, path = "/api/classes/{name}/fields/{field}/default",
    params(("name" = String, Path), ("field" = String, Path)), request_body = NewDefault,
    security(("bearer" = ["designer"])), responses((status = OK, body = Linked<EditOutcome>)))]
async fn tune(
    admin: Admin,
    who: Who,
    Path((class, field)): Path<(String, String)>,
    Json(body): Json<NewDefault>,
) -> Changed {
    let (field, value) = (format!("{class}.{field}"), body.value.to_string());
    change_version(admin, RulesRequest::Tune { field, value }.by(who.0.caller.name)).await
}

/// List the entity types.
#[utoipa::path(get, path = "/api/types", params(Paging), security(("bearer" = ["designer"])),
    responses((status = OK, body = List<TypeInfo>)))]
async fn list_types(admin: Admin, who: Who, uri: Uri, paging: Query<Paging>) -> Result<Json<List<TypeInfo>>> {
    Ok(Json(List::new(
        &uri,
        paging.slice(reply!(admin.rules(who.name(), RulesRequest::Types).await?, Types))?,
        |of| {
            let class = of.class.as_ref().map(|class| ("class", format!("/api/classes/{}", segment(class))));
            let entities = format!("/api/entities?is={}", segment(&of.name));
            Linked::new(of).link("entities", entities).links(class)
        },
    )))
}

/// List the balance sheets.
#[utoipa::path(get, path = "/api/sheets", params(Paging), security(("bearer" = ["designer"])),
    responses((status = OK, body = List<Sheet>)))]
async fn list_sheets(admin: Admin, who: Who, uri: Uri, paging: Query<Paging>) -> Result<Json<List<Sheet>>> {
    Ok(Json(List::new(
        &uri,
        paging.slice(reply!(admin.rules(who.name(), RulesRequest::Sheets).await?, Sheets))?,
        |sheet| {
            let form = Form::new(
                "set_cell",
                "Change a cell",
                "PATCH",
                format!("/api/sheets/{}", segment(&sheet.name)),
            );
            let form = form
                .required("row", ValueKind::String)
                .choice("column", sheet.columns.iter().skip(1).cloned());
            let form = sheet.editable.then(|| form.required("value", ValueKind::String));
            Linked::new(sheet).forms(form)
        },
    )))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewCell {
    /// The row's key.
    row: String,
    column: String,
    /// A number, a boolean or text; null for a blank. A column of numbers or of booleans takes no other type, and a
    /// blank only if it has one already.
    value: JsonValue,
}

/// Change one cell of a sheet, as a new version.
#[utoipa::path(patch, path = "/api/sheets/{name}", params(("name" = String, Path)), request_body = NewCell,
    security(("bearer" = ["designer"])), responses((status = OK, body = Linked<EditOutcome>)))]
async fn set_cell(admin: Admin, who: Who, Path(sheet): Path<String>, Json(cell): Json<NewCell>) -> Changed {
    let cell = CellEdit { sheet, row: cell.row, column: cell.column, value: cell.value };
    changed(reply!(admin.rules(who.name(), RulesRequest::SetCell(cell)).await?, Edited))
}

/// List the live text files. The form's `base` is the version that they are of, or an earlier one.
#[utoipa::path(get, path = "/api/files", params(Paging), security(("bearer" = ["designer"])),
    responses((status = OK, body = List<TextFile>)))]
async fn list_files(admin: Admin, who: Who, uri: Uri, paging: Query<Paging>) -> Result<Json<List<TextFile>>> {
    let form = Form::new("edit", "Change files", "PATCH", "/api/files")
        .value("base", reply!(admin.rules(who.name(), RulesRequest::Game).await?, Game).content_version)
        .optional("write", ValueKind::Table)
        .optional("delete", ValueKind::Table)
        .optional("dry_run", ValueKind::Boolean);
    Ok(Json(
        List::new(
            &uri,
            paging.slice(reply!(admin.rules(who.name(), RulesRequest::Files).await?, Files))?,
            Linked::new,
        )
        .form(form),
    ))
}

/// Change files, as a new version. Mistakes are a 422, and a file that has changed since `base` a 409.
#[utoipa::path(patch, path = "/api/files", request_body = FileEdit, security(("bearer" = ["designer"])),
    responses((status = OK, body = Linked<EditOutcome>)))]
async fn edit_files(admin: Admin, who: Who, Json(edit): Json<FileEdit>) -> Changed {
    changed(reply!(admin.rules(who.name(), RulesRequest::Edit(edit)).await?, Edited))
}

/// List the files to put in the game's folder so that it has what has been tuned and edited here.
#[utoipa::path(get, path = "/api/export", params(Paging), security(("bearer" = ["designer"])),
    responses((status = OK, body = List<TextFile>)))]
async fn export_content(
    admin: Admin,
    who: Who,
    uri: Uri,
    paging: Query<Paging>,
) -> Result<Json<List<TextFile>>> {
    Ok(Json(List::new(
        &uri,
        paging.slice(reply!(admin.rules(who.name(), RulesRequest::ExportContent).await?, Files))?,
        Linked::new,
    )))
}

/// A content version.
#[derive(Serialize, ToSchema)]
struct Version {
    version: u64,
    /// When it went live.
    time: f64,
    author: String,
    /// How it came about.
    summary: String,
    /// The paths of the files that it added, changed or removed.
    files: Vec<String>,
    /// A unified diff against the version before. Lists leave it out.
    diff: Option<String>,
}

fn linked_version(
    VersionView { version, time, author, summary, files, diff }: VersionView,
    whole: bool,
) -> Linked<Version> {
    let href = format!("/api/versions/{version}");
    Linked::new(Version {
        version: version.0,
        time: time.seconds(),
        author,
        summary,
        files,
        diff: whole.then_some(diff),
    })
    .forms([Form::post("roll_back", "Roll back to this", format!("{href}/rollback"))])
    .link("self", href)
}

/// List the content versions, newest first.
#[utoipa::path(get, path = "/api/versions", params(Paging), security(("bearer" = ["designer"])),
    responses((status = OK, body = List<Version>)))]
async fn list_versions(admin: Admin, uri: Uri, paging: Query<Paging>) -> Result<Json<List<Version>>> {
    let request = RulesRequest::History { window: paging.page_request()?, diffs: false };
    let versions = reply!(admin.rules("", request).await?, History);
    Ok(Json(List::new(&uri, versions, |version| linked_version(version, false))))
}

/// Describe a content version, with what it changed.
#[utoipa::path(get, path = "/api/versions/{version}", params(("version" = u64, Path)),
    security(("bearer" = ["designer"])), responses((status = OK, body = Linked<Version>)))]
async fn get_version(admin: Admin, Path(version): Path<u64>) -> Result<Json<Linked<Version>>> {
    let request =
        RulesRequest::History { window: PageRequest { from: Some(version), limit: 1 }, diffs: true };
    let found =
        reply!(admin.rules("", request).await?, History).items.into_iter().find(|it| it.version.0 == version);
    Ok(Json(linked_version(
        found.ok_or_else(|| Problem::not_found(format!("there is no version {version}")))?,
        true,
    )))
}

/// Make this version's content live again, as a new version.
#[utoipa::path(post, path = "/api/versions/{version}/rollback", params(("version" = u64, Path)),
    security(("bearer" = ["designer"])), responses((status = OK, body = Linked<EditOutcome>)))]
async fn roll_back(admin: Admin, who: Who, Path(version): Path<u64>) -> Changed {
    change_version(
        admin,
        RulesRequest::Rollback { version: Some(ContentVersion(version)) }.by(who.0.caller.name),
    )
    .await
}
