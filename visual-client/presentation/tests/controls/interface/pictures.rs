//! Images, models, the minimap and the compass.

use dee_model::space::Vector;
use dee_model::widget::{Anchor, Length, Mark, MarkTarget, WidgetKind, WidgetStyle};
use dee_presentation::assets::{Pixels, Texture};
use dee_presentation::input::Device;
use dee_presentation::ui::style::Length::Units;
use dee_presentation::ui::{PictureChange, Role, Ui, View};

use super::fair::fair;
use super::forge::{column, png, styled, texture_of, widget, with_text};
use super::shown;
use crate::rig::{CHEST, DESKTOP, WALL};

const BENCH: &[u8] = include_bytes!("../../../../../content/games/bunny-hunt/assets/bench.glb");

fn image<'a>(ui: &'a Ui, wanted: &str) -> &'a View {
    shown(ui).find(|view| matches!(&view.role, Role::Image { name } if name == wanted)).unwrap()
}

fn named(kind: WidgetKind, name: &str) -> dee_model::widget::Widget {
    let style = WidgetStyle {
        tooltip: Some(name.into()),
        width: Some(Length::Units(48.0)),
        ..WidgetStyle::default()
    };
    styled(widget(kind, []), style)
}

/// At shares of its width and height.
fn pixel(texture: &Texture, across: f32, down: f32) -> [u8; 4] {
    let Pixels::Rgba(rgba) = &texture.pixels else { panic!("it is encoded") };
    let [x, y] = [across, down].map(|share| (share * texture.width as f32) as usize);
    rgba.as_chunks().0[y * texture.width as usize + x]
}

#[test]
fn an_image_keeps_its_shape_follows_a_reload_and_is_dropped_when_unused() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    rig.draw("Art", named(WidgetKind::Image("axe.png".into()), "Axe"));
    for (file, height) in [(png(20, 10), 24.0), (png(10, 10), 48.0)] {
        let changes = rig.load(&[("axe.png", &file)]);
        assert_eq!(texture_of(image(rig.ui(), "Axe"), &changes).pixels, Pixels::Encoded(file.into()));
        assert_eq!(image(rig.ui(), "Axe").children[0].style.height, Units(height));
    }
    rig.frames(1500);
    assert!(rig.presentation.ui_mut().take_picture_changes().is_empty());
    rig.draw("Art", column([]));
    rig.frames(1300);
    assert!(matches!(rig.presentation.ui_mut().take_picture_changes()[..], [PictureChange::Remove(_)]));
}

#[test]
fn a_type_and_a_model_are_each_drawn_once() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    rig.reload(|it| {
        it.types.get_mut(&CHEST).unwrap().visual.as_mut().unwrap().look.color = Some([200, 0, 0, 255])
    });
    rig.draw("Shop", column(["chest", "bench.glb"].map(|name| named(WidgetKind::Model(name.into()), name))));
    let changes = rig.load(&[("bench.glb", BENCH)]);
    let chest = texture_of(image(rig.ui(), "chest"), &changes);
    assert!(matches!((pixel(chest, 0.5, 0.5), pixel(chest, 0.0, 0.0)), ([100..=255, 0, 0, 255], [.., 0])));
    assert!(pixel(chest, 0.5, 0.15)[0] > pixel(chest, 0.8, 0.6)[0], "its top is lit more than its side");
    let bench = texture_of(image(rig.ui(), "bench.glb"), &changes);
    assert!((0..10).any(|step| pixel(bench, 0.5, step as f32 / 10.0)[3] == 255));
    rig.frames(400);
    assert!(rig.presentation.ui_mut().take_picture_changes().is_empty());
}

#[test]
fn the_minimap_has_north_up_and_the_compass_follows_the_camera() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    rig.shape_land(Some(-2.0), |x, _| if x > 8.0 { -9.0 } else { 0.0 });
    rig.reload(|catalog| {
        catalog.types.get_mut(&WALL).unwrap().visual.as_mut().unwrap().look.color = Some([200, 0, 0, 255]);
        let terrain = catalog.worlds.values_mut().next().unwrap().terrain.as_mut().unwrap();
        std::sync::Arc::make_mut(terrain).sea.as_mut().unwrap().color = [0, 0, 200, 255];
    });
    rig.spawn(WALL, Vector::new(0.0, 1.5, -6.0));
    let mark = |x, label: &str| Mark {
        target: MarkTarget::Position(Vector::new(x, 0.0, 0.0)),
        color: None,
        image: None,
        label: Some(label.into()),
    };
    let kinds = [
        WidgetKind::Minimap(12.0, vec![mark(-6.0, "Near"), mark(900.0, "Far")]),
        WidgetKind::Compass(Vec::new()),
    ];
    rig.draw_at(Some(Anchor::TopRight), "Around", column(kinds.map(|kind| widget(kind, []))));
    assert!(!rig.presentation.is_loaded());
    let changes = rig.load(&[]);
    let land = texture_of(image(rig.ui(), "Map"), &changes);
    let pixels = [(0.5, 0.335), (0.85, 0.5), (0.3, 0.7)].map(|(across, down)| pixel(land, across, down));
    assert!(matches!(pixels, [[150..=255, 0, 0, _], [0, 0, 150..=255, _], [255, 255, 255, _]]), "{pixels:?}");
    let place = |label| {
        let has_label = |view: &&View| view.shown().any(|it| it.id == with_text(rig.ui(), label).id);
        let mut marks =
            image(rig.ui(), "Map").shown().filter(|view| view.style.width == Units(18.0)).filter(has_label);
        marks.next().unwrap().style.position.unwrap().point
    };
    assert_eq!([place("Near"), place("Far")], [[42.0, 84.0], [160.0, 84.0]]);
    image(rig.ui(), "Compass: N");
    rig.drag(dee_presentation::input::MouseButton::Right, &[[300.0, 300.0].into(), [614.0, 300.0].into()]);
    rig.frames(30);
    image(rig.ui(), "Compass: E");
}
