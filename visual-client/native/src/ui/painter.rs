//! Keeps Bevy's nodes like the interface's latest views.

use bevy::prelude::*;
use dee_presentation::ui::style::Style;
use dee_presentation::ui::{Role, View, ViewId, theme, view};

use super::node;
use crate::host::Presenter;

/// A scroll position that is past the end of any list, and so keeps to its end as it grows.
pub(super) const END: f32 = 1e9;

/// Each layer's revision, and its nodes.
#[derive(Resource, Default)]
pub(crate) struct PaintedTree(Vec<(u32, Painted)>);

pub(super) struct Painted {
    pub(super) id: ViewId,
    pub(super) entity: Entity,
    pub(super) style: Style,
    text: Option<view::Text>,
    pub(super) solid: bool,
    pub(super) scrolls: bool,
    pub(super) follows_end: bool,
    /// A sibling of a list's node.
    thumb: Option<Entity>,
    pub(super) children: Vec<Self>,
}

/// Shows how far this list has been scrolled.
#[derive(Component)]
pub(super) struct Thumb(Entity);

impl PaintedTree {
    /// From the back to the front.
    pub(super) fn layers(&self) -> impl Iterator<Item = &Painted> {
        self.0.iter().map(|(_, layer)| layer)
    }
}

pub(super) fn paint(mut commands: Commands, presenter: Res<Presenter>, mut tree: ResMut<PaintedTree>) {
    let mut before = std::mem::take(&mut tree.0).into_iter();
    for (layer, depth) in presenter.ui().layers().iter().zip(0..) {
        let painted = match before.next() {
            Some((revision, old)) if revision == layer.revision => old,
            Some((_, mut old)) if old.id == layer.view.id => {
                old.update(&mut commands, &layer.view);
                old
            }
            old => {
                old.into_iter().for_each(|(_, old)| old.despawn(&mut commands));
                let new = Painted::spawn(&mut commands, &layer.view);
                commands.entity(new.entity).insert(GlobalZIndex(depth));
                new
            }
        };
        tree.0.push((layer.revision, painted));
    }
}

impl Painted {
    fn spawn(commands: &mut Commands, view: &View) -> Self {
        let (scrolls, follows_end) = (view.scrolls(), view.role == Role::Log);
        let mut entity = commands.spawn((node::layout(&view.style, scrolls), node::appearance(&view.style)));
        entity.insert_if(ScrollPosition(Vec2::Y * END), || scrolls && follows_end);
        if let Some(text) = &view.text {
            entity.insert(node::text(text));
        }
        let entity = entity.id();
        let mut painted = Self {
            id: view.id,
            entity,
            style: view.style.clone(),
            text: view.text.clone(),
            solid: view.solid,
            scrolls,
            follows_end,
            thumb: (view.role == Role::List).then(|| commands.spawn(thumb(entity)).id()),
            children: Vec::new(),
        };
        painted.update_children(commands, &view.children);
        painted
    }

    fn despawn(self, commands: &mut Commands) {
        self.entities().for_each(|entity| commands.entity(entity).despawn());
    }

    fn entities(&self) -> impl Iterator<Item = Entity> {
        [self.entity].into_iter().chain(self.thumb)
    }

    /// Leaves the layout and the text alone if it can, because Bevy works them out again when they are touched.
    fn update(&mut self, commands: &mut Commands, view: &View) {
        let mut entity = commands.entity(self.entity);
        if self.style != view.style {
            let layout = node::layout(&view.style, view.scrolls());
            let has_moved = layout != node::layout(&self.style, self.scrolls);
            entity.insert(node::appearance(&view.style)).insert_if(layout, || has_moved);
            (self.style, self.scrolls) = (view.style.clone(), view.scrolls());
        }
        if let Some(text) = view.text.as_ref().filter(|_| self.text != view.text) {
            entity.insert(node::text(text));
            self.text = Some(text.clone());
        }
        self.solid = view.solid;
        self.update_children(commands, &view.children);
    }

    fn update_children(&mut self, commands: &mut Commands, views: &[View]) {
        if self.children.iter().map(|child| child.id).eq(views.iter().map(|view| view.id)) {
            return self
                .children
                .iter_mut()
                .zip(views)
                .for_each(|(child, view)| child.update(commands, view));
        }
        let mut before = std::mem::take(&mut self.children);
        for view in views {
            self.children.push(match before.iter().position(|old| old.id == view.id) {
                Some(index) => {
                    let mut child = before.swap_remove(index);
                    child.update(commands, view);
                    child
                }
                None => Self::spawn(commands, view),
            });
        }
        before.into_iter().for_each(|old| old.despawn(commands));
        commands
            .entity(self.entity)
            .replace_children(&Vec::from_iter(self.children.iter().flat_map(Self::entities)));
    }
}

fn thumb(list: Entity) -> impl Bundle {
    let node = Node {
        position_type: PositionType::Absolute,
        right: px(-10),
        width: px(4),
        border_radius: BorderRadius::all(px(2)),
        ..default()
    };
    (Thumb(list), node, BackgroundColor(node::color(theme::DIM)))
}

pub(super) fn place_thumbs(mut thumbs: Query<(&mut Node, &Thumb)>, computed: Query<&ComputedNode>) {
    for (mut node, Thumb(list)) in &mut thumbs {
        let Ok(list) = computed.get(*list) else { continue };
        let whole = list.content_size.y.max(1.0);
        let shown = if whole > list.size.y + 2.0 { list.size.y / whole } else { 0.0 };
        let (top, height) = (percent(100.0 * list.scroll_position.y / whole), percent(100.0 * shown));
        if (node.top, node.height) != (top, height) {
            (node.top, node.height) = (top, height);
        }
    }
}
