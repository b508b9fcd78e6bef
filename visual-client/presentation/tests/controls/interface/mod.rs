//! The interface, worked as a browser works it: by the roles and names of its views.

mod accounts;
mod fair;
mod forge;
mod game_keys;
mod menus;
mod phones;
mod pictures;
mod screens;
mod themes;
mod travel;
mod verbs;

use dee_presentation::ui::{Field, Role, Ui, View, ViewId};

/// What a screen reader would call it.
fn name(view: &View) -> String {
    match &view.role {
        Role::Button { name: Some(name), .. } | Role::Field(Field { name, .. }) => name.clone(),
        Role::Decoration => String::new(),
        _ if view.style.hidden => String::new(),
        _ => {
            let words = view.text.iter().map(|text| text.words.clone()).chain(view.children.iter().map(name));
            Vec::from_iter(words.filter(|words| !words.is_empty())).join(" ")
        }
    }
}

fn shown(ui: &Ui) -> impl Iterator<Item = &View> {
    ui.layers().iter().flat_map(|layer| layer.view.shown())
}

fn controls(ui: &Ui) -> impl Iterator<Item = &View> {
    shown(ui).filter(|view| matches!(view.role, Role::Button { .. } | Role::Field(_)))
}

/// The button or field in front that has this name.
#[track_caller]
fn control<'a>(ui: &'a Ui, wanted: &str) -> &'a View {
    let found = controls(ui).filter(|view| name(view) == wanted).last();
    let Some(found) = found else { panic!("no {wanted:?} in {:?}", Vec::from_iter(controls(ui).map(name))) };
    found
}

#[track_caller]
fn field<'a>(ui: &'a Ui, wanted: &str) -> (ViewId, &'a Field) {
    let view = control(ui, wanted);
    let Role::Field(field) = &view.role else { panic!("{wanted:?} is a button") };
    (view.id, field)
}

fn focused(ui: &Ui) -> Option<String> {
    shown(ui).find(|view| Some(view.id) == ui.status().focused).map(name)
}

fn dialog(ui: &Ui) -> Option<&str> {
    shown(ui).find_map(|view| if let Role::Dialog { name } = &view.role { Some(name.as_str()) } else { None })
}

fn alerts(ui: &Ui) -> Vec<String> {
    shown(ui).filter(|view| view.role == Role::Alert).map(name).collect()
}
