//! Widgets as the rules would draw them, and a host that brings their files.

use std::collections::BTreeMap;
use std::sync::Arc;

use dee_client_protocol::message::ToClient;
use dee_model::asset::{Asset, Hash};
use dee_model::interface::{Argument, ValueKind};
use dee_model::value::Value;
use dee_model::widget::{
    Anchor, Call, InputControl, InputWidget, Screen, Slot, Widget, WidgetKind, WidgetStyle,
};
use dee_presentation::Presentation;
use dee_presentation::assets::Texture;
use dee_presentation::ui::{PictureChange, Ui, View};

use super::shown;
use crate::rig::{AVATAR, Rig};

pub(super) fn widget(kind: WidgetKind, children: impl IntoIterator<Item = Widget>) -> Widget {
    Widget { kind, style: None, children: children.into_iter().collect() }
}

pub(super) fn styled(widget: Widget, style: WidgetStyle) -> Widget {
    Widget { style: Some(style.into()), ..widget }
}

pub(super) fn column(children: impl IntoIterator<Item = Widget>) -> Widget {
    widget(WidgetKind::Column, children)
}

pub(super) fn text(words: &str) -> Widget {
    widget(WidgetKind::Text(words.into(), None), [])
}

pub(super) fn call(verb: &str, open: &[(&str, ValueKind)]) -> Call {
    let argument = |&(name, kind): &(&str, ValueKind)| Argument {
        name: name.into(),
        kind,
        default: Value::Nil,
        min: None,
        max: None,
        one_of: Vec::new(),
        max_length: None,
    };
    Call {
        target: AVATAR,
        verb: verb.into(),
        args: Vec::new(),
        open_args: open.iter().map(argument).collect(),
    }
}

pub(super) fn button(label: &str, call: Call) -> Widget {
    widget(WidgetKind::Button(label.into(), call), [])
}

pub(super) const LINE: InputControl = InputControl::Text { placeholder: None, max_length: 20, lines: 1 };

pub(super) fn input(name: &str, control: InputControl, value: Value, call: Option<Call>) -> Widget {
    widget(WidgetKind::Input(InputWidget { name: name.into(), label: None, control, value, call }.into()), [])
}

/// A drop on it uses `put` with its label, and a press on a full one uses `eat`.
pub(super) fn slot(label: &str, holds: Option<i64>, group: Option<&str>) -> Widget {
    let put = Call { args: vec![("onto".into(), label.into())], ..call("put", &[]) };
    let slot = Slot {
        holds: holds.map_or(Value::Nil, Value::Integer),
        label: label.into(),
        group: group.map(str::to_owned),
        on_drop: Some(put),
        on_press: holds.map(|_| call("eat", &[])),
    };
    widget(WidgetKind::Slot(slot.into()), [])
}

/// The header and the end of a PNG file, which is all that the presentation reads.
pub(super) fn png(width: u32, height: u32) -> Vec<u8> {
    [
        &b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..],
        &width.to_be_bytes(),
        &height.to_be_bytes(),
        &[8, 6, 0, 0, 0],
        b"IEND",
    ]
    .concat()
}

pub(super) fn assets(files: &[(&str, &[u8])]) -> BTreeMap<String, Asset> {
    let asset = |file: &[u8]| Asset { hash: Hash::of(file), bytes: file.len() as u32, needs: Vec::new() };
    files.iter().map(|(name, file)| (name.to_string(), asset(file))).collect()
}

/// Hands in whichever of these files are wanted, and decodes them.
pub(super) fn serve(presentation: &mut Presentation, files: &[(&str, &[u8])]) {
    let library = presentation.assets_mut();
    library.take_wanted();
    files.iter().for_each(|(_, file)| library.file_arrived(Hash::of(file), Ok(file.to_vec().into())));
    while let Some(job) = library.poll_job() {
        library.job_finished(job.run());
    }
}

pub(super) fn texts(ui: &Ui) -> Vec<&str> {
    shown(ui).filter_map(|view| Some(view.text.as_ref()?.words.as_str())).collect()
}

#[track_caller]
pub(super) fn with_text<'a>(ui: &'a Ui, words: &str) -> &'a View {
    let found = shown(ui).find(|view| view.text.as_ref().is_some_and(|text| text.words == words));
    found.unwrap_or_else(|| panic!("no {words:?} in {:?}", texts(ui)))
}

impl Rig {
    /// Opens a window, or draws it again. Those with longer titles are in front.
    pub(super) fn draw(&mut self, title: &str, root: Widget) {
        self.draw_at(None, title, root);
    }

    pub(super) fn draw_at(&mut self, anchor: Option<Anchor>, title: &str, root: Widget) {
        let (closable, order, root) = (anchor.is_none(), title.len() as u64, Arc::new(root));
        let screen = Screen { title: Some(title.into()), anchor, closable, order, root };
        self.tell(ToClient::Screen(title.to_lowercase(), Some(screen)));
        self.frames(1);
    }

    /// Gives the game these assets, and runs until they have been loaded.
    pub(super) fn load(&mut self, files: &[(&str, &[u8])]) -> Vec<PictureChange> {
        self.reload(|catalog| catalog.assets = assets(files));
        for _ in 0..3 {
            serve(&mut self.presentation, files);
            self.frames(8);
        }
        self.presentation.ui_mut().take_picture_changes()
    }
}

/// The texture that a view shows.
#[track_caller]
pub(super) fn texture_of<'a>(view: &View, changes: &'a [PictureChange]) -> &'a Texture {
    let wanted = view.shown().find_map(|view| view.picture).expect("it has a picture").id;
    let mut added = changes
        .iter()
        .filter_map(|it| if let PictureChange::Add(id, it) = it { Some((id, it)) } else { None });
    added.find(|(id, _)| **id == wanted).expect("the host was given it").1
}
