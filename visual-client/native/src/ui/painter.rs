//! Keeps Bevy's nodes like the interface's latest views.

use bevy::prelude::*;
use dee_presentation::ui::style::Style;
use dee_presentation::ui::{Picture, Role, UiStatus, View, ViewId, view};

use super::field::FieldLook;
use super::node;
use super::pictures::Pictures;
use crate::host::Presenter;

/// A scroll position that is past the end of any list, and so keeps to its end as it grows.
pub(super) const END: f32 = 1e9;

/// Each layer's revision, and its nodes.
#[derive(Resource, Default)]
pub(crate) struct PaintedTree(Vec<(u32, Painted)>);

/// What views are painted with.
struct Brush<'a, 'w, 's> {
    commands: Commands<'w, 's>,
    pictures: &'a Pictures,
    status: &'a UiStatus,
}

pub(super) struct Painted {
    pub(super) id: ViewId,
    pub(super) entity: Entity,
    pub(super) style: Style,
    text: Option<view::Text>,
    picture: Option<Picture>,
    field: Option<FieldLook>,
    /// The child that draws a frame or a field's text, behind any others.
    inside: Option<Entity>,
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

pub(super) fn paint(
    commands: Commands,
    (presenter, pictures): (Res<Presenter>, Res<Pictures>),
    mut tree: ResMut<PaintedTree>,
    mut focused: Local<Option<ViewId>>,
) {
    let brush = &mut Brush { commands, pictures: &pictures, status: presenter.ui().status() };
    // A field shows its caret only while it has the focus.
    let is_refocused = std::mem::replace(&mut *focused, brush.status.focused) != brush.status.focused;
    let mut before = std::mem::take(&mut tree.0).into_iter();
    for (layer, depth) in presenter.ui().layers().iter().zip(0..) {
        let painted = match before.next() {
            Some((revision, old)) if revision == layer.revision && !is_refocused => old,
            Some((_, mut old)) if old.id == layer.view.id => {
                old.update(brush, &layer.view);
                old
            }
            old => {
                old.into_iter().for_each(|(_, old)| old.despawn(brush));
                let new = Painted::spawn(brush, &layer.view);
                brush.commands.entity(new.entity).insert(GlobalZIndex(depth));
                new
            }
        };
        tree.0.push((layer.revision, painted));
    }
}

impl Painted {
    fn spawn(brush: &mut Brush, view: &View) -> Self {
        let (scrolls, follows_end) = (view.scrolls(), view.role == Role::Log);
        let mut entity =
            brush.commands.spawn((node::layout(&view.style, scrolls), node::appearance(&view.style)));
        let entity = entity.insert_if(ScrollPosition(Vec2::Y * END), || scrolls && follows_end).id();
        let mut painted = Self {
            id: view.id,
            entity,
            style: view.style.clone(),
            text: None,
            picture: None,
            field: None,
            inside: None,
            solid: view.solid,
            scrolls,
            follows_end,
            thumb: (view.role == Role::List).then(|| brush.commands.spawn(thumb(entity)).id()),
            children: Vec::new(),
        };
        painted.update(brush, view);
        painted
    }

    fn despawn(self, brush: &mut Brush) {
        self.entities().for_each(|entity| brush.commands.entity(entity).despawn());
    }

    fn entities(&self) -> impl Iterator<Item = Entity> {
        [self.entity].into_iter().chain(self.thumb)
    }

    /// Leaves the layout and the text alone if it can, because Bevy works them out again when they are touched.
    fn update(&mut self, brush: &mut Brush, view: &View) {
        let mut entity = brush.commands.entity(self.entity);
        if self.style != view.style {
            let layout = node::layout(&view.style, view.scrolls());
            let has_moved = layout != node::layout(&self.style, self.scrolls);
            entity.insert(node::appearance(&view.style)).insert_if(layout, || has_moved);
            (self.style, self.scrolls) = (view.style.clone(), view.scrolls());
        }
        if let Some(text) = view.text.as_ref().filter(|_| self.text != view.text) {
            entity
                .insert(node::text(text))
                .remove::<TextShadow>()
                .insert_if(node::shadow(text), || text.shadow);
            self.text = Some(text.clone());
        }
        self.solid = view.solid;
        let inside_before = self.inside;
        match &view.role {
            Role::Field(field) => {
                let (has_caret, palette) = (brush.status.focused == Some(view.id), brush.status.palette);
                self.update_field(brush, FieldLook { field: field.clone(), has_caret, palette });
            }
            _ => self.update_picture(brush, view.picture),
        }
        if self.update_children(brush, &view.children) || self.inside != inside_before {
            let children = self.inside.into_iter().chain(self.children.iter().flat_map(Self::entities));
            brush.commands.entity(self.entity).replace_children(&Vec::from_iter(children));
        }
    }

    fn update_field(&mut self, brush: &mut Brush, look: FieldLook) {
        match self.inside {
            Some(_) if self.field.as_ref() == Some(&look) => {}
            Some(inside) => look.apply(&mut brush.commands, inside),
            None => self.inside = Some(look.spawn(&mut brush.commands)),
        }
        self.field = Some(look);
    }

    fn update_picture(&mut self, Brush { commands, pictures, .. }: &mut Brush, picture: Option<Picture>) {
        if std::mem::replace(&mut self.picture, picture) != picture {
            pictures.stretch(&mut commands.entity(self.entity), picture);
            self.inside.into_iter().for_each(|frame| commands.entity(frame).despawn());
            self.inside = picture.and_then(|it| pictures.spawn_frame(commands, it, self.entity));
        }
    }

    /// Says whether any have come, gone or changed places.
    fn update_children(&mut self, brush: &mut Brush, views: &[View]) -> bool {
        if self.children.iter().map(|child| child.id).eq(views.iter().map(|view| view.id)) {
            self.children.iter_mut().zip(views).for_each(|(child, view)| child.update(brush, view));
            return false;
        }
        let mut before = std::mem::take(&mut self.children);
        for view in views {
            self.children.push(match before.iter().position(|old| old.id == view.id) {
                Some(index) => {
                    let mut child = before.swap_remove(index);
                    child.update(brush, view);
                    child
                }
                None => Self::spawn(brush, view),
            });
        }
        before.into_iter().for_each(|old| old.despawn(brush));
        true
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
    (Thumb(list), node)
}

pub(super) fn place_thumbs(
    mut thumbs: Query<(&mut Node, &mut BackgroundColor, &Thumb)>,
    computed: Query<&ComputedNode>,
    presenter: Res<Presenter>,
) {
    for (mut node, mut color, Thumb(list)) in &mut thumbs {
        color.set_if_neq(BackgroundColor(node::color(presenter.ui().status().palette.dim)));
        let Ok(list) = computed.get(*list) else { continue };
        let whole = list.content_size.y.max(1.0);
        let shown = if whole > list.size.y + 2.0 { list.size.y / whole } else { 0.0 };
        let (top, height) = (percent(100.0 * list.scroll_position.y / whole), percent(100.0 * shown));
        if (node.top, node.height) != (top, height) {
            (node.top, node.height) = (top, height);
        }
    }
}
