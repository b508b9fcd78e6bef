//! Keeps Bevy's nodes like the latest [`View`], and knows where those that can be pressed have been laid out.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::ui_action::UiAction;
use super::view::{Label, Style, View, ViewRole};
use crate::theme;

#[derive(Resource, Default)]
pub(super) struct UiTree {
    layers: Vec<Painted>,
    /// What the cursor is over.
    pub(super) hovered: Option<Entity>,
    /// What the keys or the gamepad have moved to.
    pub(super) selected: Option<Entity>,
    /// What pressing either of those would do.
    pub(super) focused_action: Option<UiAction>,
    /// Of the screen that is open.
    pub(super) heading: Option<String>,
}

struct Painted {
    entity: Entity,
    style: Style,
    press: Option<UiAction>,
    children: Vec<Self>,
}

#[derive(Component)]
pub(super) struct Thumb;

/// Something that takes the mouse, where it was last drawn, in logical pixels.
pub(super) struct Target {
    pub(super) entity: Entity,
    pub(super) press: Option<UiAction>,
    pub(super) rect: Rect,
    /// The part that is not scrolled away.
    pub(super) seen: Rect,
    /// The scroller that it is, or is in.
    pub(super) scroller: Option<Entity>,
    pub(super) layer: usize,
}

/// Where Bevy has put the nodes.
#[derive(SystemParam)]
pub(super) struct Layout<'w, 's> {
    nodes: Query<'w, 's, (&'static ComputedNode, &'static UiGlobalTransform, &'static mut ScrollPosition)>,
    scale: Res<'w, UiScale>,
}

impl Layout<'_, '_> {
    fn rect(&self, entity: Entity) -> Rect {
        self.nodes.get(entity).map_or(Rect::EMPTY, |(node, index, _)| {
            let pixel = node.inverse_scale_factor * self.scale.0;
            Rect::from_center_size(index.translation * pixel, node.size * pixel)
        })
    }

    /// Everything that takes the mouse, from the back to the front.
    pub(super) fn targets(&self, tree: &UiTree) -> Vec<Target> {
        let mut targets = Vec::new();
        for (layer, painted) in tree.layers.iter().enumerate() {
            self.gather(painted, layer, None, &mut targets);
        }
        targets
    }

    fn gather(
        &self,
        painted: &Painted,
        layer: usize,
        mut scroller: Option<Entity>,
        targets: &mut Vec<Target>,
    ) {
        let Painted { entity, style, press, children } = painted;
        if style.node.display == Display::None {
            return;
        }
        if style.role == ViewRole::Scroller {
            scroller = Some(*entity);
        }
        if press.is_some() || style.role != ViewRole::Plain {
            let rect = self.rect(*entity);
            let seen = scroller.map_or(rect, |scroller| self.rect(scroller).intersect(rect));
            targets.push(Target { entity: *entity, press: press.clone(), rect, seen, scroller, layer });
        }
        children.iter().for_each(|child| self.gather(child, layer, scroller, targets));
    }

    /// Scrolls down by so many of the interface's units.
    pub(super) fn scroll(&mut self, scroller: Entity, units: f32) {
        if let Ok((node, _, mut position)) = self.nodes.get_mut(scroller) {
            let most = (node.content_size.y - node.size.y).max(0.0) * node.inverse_scale_factor;
            position.y = (position.y.min(most) + units).clamp(0.0, most);
        }
    }

    pub(super) fn reveal(&mut self, target: &Target) {
        let Some(scroller) = target.scroller else { return };
        let (window, wanted) = (self.rect(scroller), target.rect.inflate(8.0));
        let pixels = (wanted.max.y - window.max.y).max(0.0) + (wanted.min.y - window.min.y).min(0.0);
        self.scroll(scroller, pixels / self.scale.0);
    }
}

impl UiTree {
    pub(super) fn paint(&mut self, commands: &mut Commands, layers: Vec<View>) {
        Reconciler { commands, lit: [self.hovered, self.selected] }.paint_all(&mut self.layers, layers, None);
    }
}

struct Reconciler<'a, 'w, 's> {
    commands: &'a mut Commands<'w, 's>,
    lit: [Option<Entity>; 2],
}

impl Reconciler<'_, '_, '_> {
    /// Nodes are matched by index. From the first that is of another kind, they are spawned again.
    fn paint_all(&mut self, painted: &mut Vec<Painted>, views: Vec<View>, parent: Option<Entity>) {
        let is_like = |old: &Style, new: &Style| {
            (old.label.is_some(), old.role, &old.key) == (new.label.is_some(), new.role, &new.key)
        };
        let kept =
            painted.iter().zip(&views).take_while(|(old, new)| is_like(&old.style, &new.style)).count();
        painted.drain(kept..).for_each(|old| self.commands.entity(old.entity).despawn());
        for (index, View { mut style, press, children }) in views.into_iter().enumerate() {
            if index >= kept {
                painted.push(self.spawn(&style, parent, index));
            }
            let old = &mut painted[index];
            if press.is_some() && self.lit.contains(&Some(old.entity)) {
                let is_field = matches!(press, Some(UiAction::Field(_)));
                style.fill =
                    style.fill.map(|fill| fill.mix(&Color::WHITE, if is_field { 0.03 } else { 0.12 }));
                style.edge = if is_field { style.edge } else { Some(theme::ACCENT) };
            }
            if index >= kept || old.style != style {
                restyle(&mut self.commands.entity(old.entity), (index < kept).then_some(&old.style), &style);
            }
            (old.style, old.press) = (style, press);
            self.paint_all(&mut old.children, children, Some(old.entity));
        }
    }

    fn spawn(&mut self, style: &Style, parent: Option<Entity>, index: usize) -> Painted {
        let mut entity = self.commands.spawn(style.node.clone());
        match parent {
            Some(parent) => entity.insert(ChildOf(parent)),
            // The panels of edit mode are at 2: over the nameplates and the HUD, and under the menu.
            None => entity.insert(GlobalZIndex(index as i32 * 2 - 3)),
        };
        entity.insert_if(Thumb, || style.role == ViewRole::Thumb);
        Painted { entity: entity.id(), style: style.clone(), press: None, children: Vec::new() }
    }
}

/// Leaves the layout and the text alone if it can, because Bevy works them out again when they are touched.
fn restyle(entity: &mut EntityCommands, old: Option<&Style>, style: &Style) {
    let anchor = style.anchor * -100.0;
    entity.insert((
        BackgroundColor(style.fill.unwrap_or(Color::NONE)),
        BorderColor::all(style.edge.unwrap_or(Color::NONE)),
        UiTransform::from_translation(Val2::percent(anchor.x, anchor.y)),
    ));
    if old.is_some_and(|old| old.node != style.node) {
        entity.insert(style.node.clone());
    }
    let changed = style.label.as_ref().filter(|_| old.is_none_or(|old| old.label != style.label));
    if let Some(Label { text, size, color, centred, wraps }) = changed {
        let justify = if *centred { Justify::Center } else { Justify::Left };
        let breaks = if *wraps { LineBreak::WordOrCharacter } else { LineBreak::NoWrap };
        entity.insert((theme::text(text.clone(), *size, *color), TextLayout::new(justify, breaks)));
    }
}

pub(super) fn place_thumbs(
    mut thumbs: Query<(&mut Node, &ChildOf), With<Thumb>>,
    families: Query<&Children>,
    computed: Query<&ComputedNode>,
) {
    for (mut node, parent) in &mut thumbs {
        let scroller =
            families.get(parent.parent()).ok().and_then(|family| computed.get(*family.first()?).ok());
        let Some(scroller) = scroller else { continue };
        let whole = scroller.content_size.y.max(1.0);
        let shown = if whole > scroller.size.y + 2.0 { scroller.size.y / whole } else { 0.0 };
        let (top, height) = (percent(100.0 * scroller.scroll_position.y / whole), percent(100.0 * shown));
        if (node.top, node.height) != (top, height) {
            (node.top, node.height) = (top, height);
        }
    }
}
