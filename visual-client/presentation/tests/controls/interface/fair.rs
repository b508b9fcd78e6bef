//! A small game with something for every screen, and a player's ways of working it.

use std::sync::Arc;

use dee_client_protocol::message::{FromClient, MenuEntry, ToClient};
use dee_model::catalog::Catalog;
use dee_model::ids::EntityId;
use dee_model::interface::{Argument, Range, ValueKind, Verb};
use dee_model::look::Wardrobe;
use dee_model::space::Vector;
use dee_model::timeline::{Step, Timeline};
use dee_model::value::Value;
use dee_presentation::input::{Device, InputEvent, PadButton};
use dee_presentation::ui::{Ui, ViewEvent};
use glam::Vec2;

use super::{control, field};
use crate::rig::{CHEST, PLAYER, Rig};

pub(super) const STALL: EntityId = EntityId(2);
pub(super) const GREEN: [u8; 4] = [0, 255, 0, 255];

pub(super) fn verb(label: &str, range: Range, key: Option<&str>, args: Vec<Argument>) -> Verb {
    Verb {
        name: label.to_lowercase(),
        label: label.into(),
        range,
        through: false,
        hidden: false,
        timed: false,
        exclusive: false,
        key: key.map(str::to_owned),
        aim: false,
        hold: false,
        args,
        offers: Vec::new(),
    }
}

fn argument(name: &str, kind: ValueKind) -> Argument {
    let name = name.to_owned();
    Argument { name, kind, default: Value::Nil, min: None, max: None, one_of: Vec::new(), max_length: None }
}

/// The avatar has chat, nine hotkeys, an emote and two colours. A stall is in reach.
pub(super) fn fair(viewport: Vec2, device: Device) -> Rig {
    let mut rig = Rig::new(viewport);
    rig.send(InputEvent::DeviceUsed(device));
    let mut catalog = Catalog::clone(&rig.presentation.frame().catalog);
    let line = Argument { max_length: Some(12), ..argument("text", ValueKind::String) };
    let hotkeys = ["Bow", "Cheer", "Heal", "Inspect", "Jig", "Kneel", "Listen", "Mend", "Nap"];
    let hotkeys = hotkeys.map(|label| verb(label, Range::Own, Some(&label[..1]), Vec::new()));
    let player = catalog.types.get_mut(&PLAYER).unwrap();
    player.verbs = hotkeys.into_iter().chain([verb("Say", Range::Own, Some("Enter"), vec![line])]).collect();
    let visual = player.visual.as_mut().unwrap();
    visual.emotes.insert("wave".into(), Timeline::Step(Step::Say("Good day!".into()), 1.0));
    visual.wardrobe = Wardrobe { colors: vec![[255, 0, 0, 255], GREEN], ..Wardrobe::default() };
    let count = Argument { min: Some(1.0), max: Some(9.0), ..argument("count", ValueKind::Integer) };
    let verbs = [
        ("Buy", vec![count, argument("wrapped", ValueKind::Boolean)]),
        ("Look", Vec::new()),
        ("Move", vec![argument("to", ValueKind::Vector)]),
        ("Rob", Vec::new()),
    ];
    catalog.types.get_mut(&CHEST).unwrap().verbs =
        verbs.map(|(label, args)| verb(label, Range::Within(3.0), None, args)).into();
    rig.tell(ToClient::Catalog(Arc::new(catalog)));
    assert_eq!(rig.spawn(CHEST, Vector::new(1.5, 0.5, -1.0)), STALL);
    rig
}

impl Rig {
    pub(super) fn ui(&self) -> &Ui {
        self.presentation.ui()
    }

    pub(super) fn report(&mut self, event: ViewEvent) {
        self.presentation.ui_mut().handle(event);
        self.frames(1);
    }

    #[track_caller]
    pub(super) fn click(&mut self, name: &str) {
        self.report(ViewEvent::Press { id: control(self.ui(), name).id });
    }

    #[track_caller]
    pub(super) fn enter(&mut self, name: &str, text: &str) {
        let (id, _) = field(self.ui(), name);
        self.presentation.ui_mut().handle(ViewEvent::Text { id, text: text.into() });
        self.report(ViewEvent::Submit { id });
    }

    pub(super) fn press_pad(&mut self, button: PadButton) {
        for value in [1.0, 0.0] {
            self.send(InputEvent::PadButton { pad: 0, button, value });
            self.frames(1);
        }
    }

    /// Answers the open menu's question. Robbing is not on offer.
    pub(super) fn offer(&mut self) {
        assert!(self.said().contains(&FromClient::Menu(STALL)));
        let entries = ["Rob", "Buy", "Look", "Move"].map(|label| MenuEntry {
            verb: label.to_lowercase(),
            label: label.into(),
            refusal: (label == "Rob").then(|| "Guarded.".to_owned()),
        });
        self.tell(ToClient::Menu(STALL, entries.into()));
        self.frames(1);
    }

    /// Each verb that has been sent since the last look, as `verb name=value`.
    pub(super) fn acts(&mut self) -> Vec<String> {
        let acts = self
            .said()
            .into_iter()
            .filter_map(|it| if let FromClient::Act(act) = it { Some(act) } else { None });
        let argument = |(name, value): (String, Value)| format!(" {name}={value:?}");
        acts.map(|act| act.verb + &String::from_iter(act.args.into_iter().map(argument))).collect()
    }
}
