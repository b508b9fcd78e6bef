//! What is in a text field. It is shaped as one text, so that letters join and run the right way around the caret.

use bevy::prelude::*;
use bevy::text::{ComputedTextBlock, Underline};
use dee_presentation::ui::Field;
use dee_presentation::ui::theme::{BODY, Palette};
use parley::{Affinity, Cursor};

use super::{fonts, node};

const LINE: f32 = BODY * 1.2;
const CARET_WIDTH: f32 = 1.5;

/// All that decides how a field's inside looks.
#[derive(Clone, PartialEq)]
pub(super) struct FieldLook {
    pub(super) field: Field,
    pub(super) has_caret: bool,
    pub(super) palette: Palette,
}

/// It is on the node that clips a field's text.
#[derive(Component)]
pub(super) struct Typed {
    text: Entity,
    caret: Entity,
    caret_byte: usize,
    /// Whether the keys go to it, and an input method may compose in it.
    composes: bool,
}

impl FieldLook {
    /// Makes the field's only child.
    pub(super) fn spawn(&self, commands: &mut Commands) -> Entity {
        let absolute = || Node { position_type: PositionType::Absolute, ..default() };
        let text = commands.spawn(absolute()).id();
        let caret = commands.spawn(Node { width: px(CARET_WIDTH), height: px(LINE), ..absolute() }).id();
        let window = Node {
            flex_grow: 1.0,
            min_width: px(0),
            height: px(LINE * f32::from(self.field.lines.max(1))),
            overflow: Overflow::clip(),
            ..default()
        };
        let typed = Typed { text, caret, caret_byte: 0, composes: false };
        let window = commands.spawn((window, typed)).add_children(&[text, caret]).id();
        self.apply(commands, window);
        window
    }

    pub(super) fn apply(&self, commands: &mut Commands, window: Entity) {
        let look = self.clone();
        commands.queue(move |world: &mut World| look.write(world, window));
    }

    fn write(self, world: &mut World, window: Entity) {
        let Self { field, has_caret, palette } = self;
        let letters = field.value.chars().map(|letter| if field.purpose.is_secret() { '•' } else { letter });
        let before = String::from_iter(letters.clone().take(field.caret as usize));
        let after = String::from_iter(letters.skip(field.caret as usize));
        let Some(mut typed) = world.get_mut::<Typed>(window) else { return };
        typed.caret_byte = before.len() + field.composing.len();
        typed.composes = has_caret && !field.purpose.is_secret();
        let (text, caret) = (typed.text, typed.caret);

        let is_empty = field.value.is_empty() && field.composing.is_empty();
        let ink = TextColor(node::color(if is_empty { palette.dim } else { palette.text }));
        let style = || (fonts::font(BODY, false), ink);
        let shade =
            |is_shown, color| BackgroundColor(if is_shown { node::color(color) } else { Color::NONE });
        let (width, breaks) = match field.lines {
            ..=1 => (Val::Auto, LineBreak::NoWrap),
            _ => (percent(100), LineBreak::WordOrCharacter),
        };
        world.entity_mut(caret).insert(shade(has_caret, palette.accent));
        world
            .entity_mut(text)
            .despawn_related::<Children>()
            .insert((Text::new(if is_empty { field.hint } else { before }), style()))
            .insert((
                Node { position_type: PositionType::Absolute, width, ..default() },
                TextLayout::new(Justify::Start, breaks),
            ))
            .insert(shade(has_caret && field.selected, palette.chosen))
            .with_child((TextSpan::new(field.composing), style(), Underline))
            .with_child((TextSpan::new(after), style()));
    }
}

/// Puts each caret where its text was last laid out, and slides the text to keep that in sight. It has the system's
/// input method follow the caret that is being typed at.
pub(super) fn place_carets(
    fields: Query<(&Typed, &ComputedNode, &UiGlobalTransform)>,
    texts: Query<&ComputedTextBlock>,
    mut transforms: Query<&mut UiTransform>,
    window: Option<Single<&mut Window>>,
) {
    let mut composing_at = None;
    for (typed, node, place) in &fields {
        let Ok(layout) = texts.get(typed.text).map(ComputedTextBlock::buffer) else { continue };
        // These are all in physical pixels.
        let bounds =
            Cursor::from_byte_index(layout, typed.caret_byte, Affinity::Downstream).geometry(layout, 0.0);
        let caret = Vec2::new(bounds.x0 as f32, (bounds.y0 + bounds.y1) as f32 / 2.0);
        let size = Vec2::new(CARET_WIDTH, LINE) / node.inverse_scale_factor;
        let (caret, room) = (caret - Vec2::Y * size.y / 2.0, (node.size - size).max(Vec2::ZERO));
        let is_one_line = room.y < size.y / 2.0;
        let start = if layout.is_rtl() && is_one_line { room.x - layout.width() } else { 0.0 };
        let slide = Vec2::new(start, 0.0).clamp(-caret, room - caret);
        for (entity, offset) in [(typed.text, slide), (typed.caret, slide + caret)] {
            let offset = offset.round() * node.inverse_scale_factor;
            if let Ok(mut transform) = transforms.get_mut(entity) {
                transform.set_if_neq(UiTransform::from_translation(Val2::px(offset.x, offset.y)));
            }
        }
        if typed.composes {
            composing_at = Some(place.translation - node.size / 2.0 + slide + caret + Vec2::Y * size.y);
        }
    }
    let Some(mut window) = window else { return };
    let position = composing_at.map_or(window.ime_position, |at| at / window.scale_factor());
    if (window.ime_enabled, window.ime_position) != (composing_at.is_some(), position) {
        (window.ime_enabled, window.ime_position) = (composing_at.is_some(), position);
    }
}
