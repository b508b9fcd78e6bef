//! The one type that a host drives. It only orders the other parts.

use std::sync::Arc;
use std::time::Duration;

use dee_model::catalog::Catalog;
use dee_model::locale;
use dee_model::theme::TitleScreen;
use dee_model::time::Time;
use dee_replica::{ConnectionState, Replica};

use crate::assets::AssetLibrary;
use crate::audio::{Audio, Volumes};
use crate::avatar::{self, Intent, Situation, Walker};
use crate::camera::{Camera, CameraStart};
use crate::draw_list::DrawList;
use crate::edit::{EditCommand, Editor, Export};
use crate::frame::Frame;
use crate::highlight::Highlight;
use crate::input::{Action, Focus, Input, InputContext, InputEvent, KeyCode};
use crate::picking::{Candidates, Picker};
use crate::quality::Quality;
use crate::quality_choice::{Hardware, QualityChoice, QualityPolicy};
use crate::scene::{Scene, SceneInput};
use crate::settings::Settings;
use crate::ui::{Layout, Lobby, Traffic, Ui, UiContext, UiRequest};

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub settings: Settings,
    pub camera: CameraStart,
    pub quality: QualityPolicy,
    /// Whether the overlay of zones and nodes is on at first.
    pub overlay: bool,
    /// Whether the menu offers to close the program.
    pub can_quit: bool,
}

/// A world that the player is in, lent for one frame.
pub struct Session<'a> {
    pub replica: &'a mut Replica,
    /// On the replica's clock.
    pub now: Time,
    pub state: ConnectionState,
    pub traffic: Traffic,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cursor {
    #[default]
    Default,
    Pointer,
    Crosshair,
    /// Hidden and held still. The host answers with [`InputEvent::CursorLocked`].
    Locked,
}

/// In each frame a host passes on its input, calls [`Self::update`] or [`Self::update_lobby`], then
/// [`Self::compose`], and draws the result. Only `update` needs the replica.
pub struct Presentation {
    settings: Settings,
    quality: QualityChoice,
    assets: AssetLibrary,
    frame: Frame,
    input: Input,
    camera: Camera,
    situation: Situation,
    walker: Walker,
    editor: Editor,
    candidates: Candidates,
    ui: Ui,
    scene: Scene,
    audio: Audio,
    shows_overlay: bool,
    is_in_world: bool,
    system_locale: Option<String>,
    /// The one that the frame's catalog was made from, while the player is in no world.
    title_screen: Option<Arc<TitleScreen>>,
}

// A frame. `elapsed` is on any clock of the host's that never goes back.
impl Presentation {
    pub fn new(config: Config) -> Self {
        Self {
            quality: QualityChoice::new(config.quality, config.settings.quality),
            settings: config.settings,
            assets: AssetLibrary::default(),
            frame: Frame::default(),
            input: Input::default(),
            camera: Camera::new(config.camera),
            situation: Situation::default(),
            walker: Walker::default(),
            editor: Editor::default(),
            candidates: Candidates::default(),
            ui: Ui::new(config.can_quit),
            scene: Scene::default(),
            audio: Audio::default(),
            shows_overlay: config.overlay,
            is_in_world: false,
            system_locale: None,
            title_screen: None,
        }
    }

    /// It takes effect at the next update. So a host whose frames stop when it is hidden runs one more after it
    /// has lost the focus, or the avatar would walk on.
    pub fn handle(&mut self, event: InputEvent) {
        self.input.handle(event);
    }

    /// Comes before the first update with a new replica. The wardrobe opens for a new account.
    pub fn enter_world(&mut self, is_new_account: bool) {
        self.leave_world();
        self.ui.enter_world(is_new_account);
    }

    fn leave_world(&mut self) {
        if std::mem::take(&mut self.is_in_world) {
            self.frame.forget();
            self.title_screen = None;
            self.assets.clear();
            self.editor.stop();
            self.camera.forget();
            (self.candidates, self.situation) = Default::default();
            self.ui.leave_world();
        }
    }

    /// Acts on the input while the player is in no world.
    pub fn update_lobby(&mut self, elapsed: Duration, lobby: &mut dyn Lobby, layout: &dyn Layout) {
        self.leave_world();
        self.frame.begin(elapsed);
        let focus = self.ui.route_lobby(self.input.take_ui_inputs(), lobby, &mut self.settings, layout);
        self.update_input(focus);
        self.camera.follow(&self.frame, &self.situation, self.input.viewport());
        let room = self.input.insets().shrink(self.input.viewport());
        self.follow_title(lobby.title_screen());
        self.ui.load_pictures(&mut self.assets, &self.frame);
        self.ui.update_lobby(lobby, &self.settings, &self.frame.catalog, room, self.input.device());
    }

    /// The title screen's theme and assets stand in for a world's catalog.
    fn follow_title(&mut self, screen: Option<&Arc<TitleScreen>>) {
        if self.title_screen.as_ref().map(Arc::as_ptr) != screen.map(Arc::as_ptr) {
            self.title_screen = screen.cloned();
            let TitleScreen { title, theme, assets, locales, .. } =
                screen.map(|it| (**it).clone()).unwrap_or_default();
            self.frame.catalog = Arc::new(Catalog { title, theme, assets, locales, ..Catalog::default() });
        }
    }

    /// Copies what the replica knows, acts on the input, and updates the interface.
    pub fn update(&mut self, elapsed: Duration, session: Session, layout: &dyn Layout) {
        let Session { replica, now, state, traffic } = session;
        if !std::mem::replace(&mut self.is_in_world, true) {
            self.input.resume_walking();
            if self.shows_overlay {
                replica.set_overlay(true);
            }
        }
        self.frame.begin(elapsed);
        // Before the new frame is read, since a click is on the picture that the player saw.
        let inputs = self.input.take_ui_inputs();
        let focus =
            self.with_ui(now, |ui, settings, context| ui.route(inputs, replica, settings, context, layout));
        for request in self.ui.take_requests() {
            match request {
                UiRequest::Button { action, pressed } => {
                    self.input.handle(InputEvent::ScreenButton { action, pressed })
                }
                UiRequest::Claim(control) => self.input.claim(control),
                UiRequest::Edit(command) => self.editor.command(command, replica, &self.frame),
            }
        }
        self.locale().into_iter().for_each(|locale| replica.set_locale(locale));
        self.frame.read(replica, now, state);
        self.situation = Situation::of(replica);
        self.update_input(focus);
        self.act(replica, now);
        let is_free = !self.ui.is_modal() && !self.camera.is_flying();
        self.candidates = if is_free {
            Candidates::find(self.picker(), &self.input, self.situation.carrier)
        } else {
            Candidates::default()
        };
        self.ui.load_pictures(&mut self.assets, &self.frame);
        self.with_ui(now, |ui, settings, context| ui.update(replica, settings, context, traffic));
        self.scene.read(replica, now, &self.frame);
    }

    fn with_ui<T>(&mut self, now: Time, work: impl FnOnce(&mut Ui, &mut Settings, &UiContext) -> T) -> T {
        let palette = self.editor.palette(&self.frame);
        let context = UiContext {
            now,
            picker: Picker { frame: &self.frame, camera: &self.camera },
            candidates: &self.candidates,
            situation: &self.situation,
            input: &self.input,
            aim: self.input.aim(),
            device: self.input.device(),
            insets: self.input.insets(),
            thumb_stick: self.input.thumb_stick(),
            palette: palette.as_ref(),
        };
        work(&mut self.ui, &mut self.settings, &context)
    }

    fn update_input(&mut self, focus: Focus) {
        let (aims, is_driving) = (self.aims(), self.situation.is_driving() && !self.camera.is_flying());
        self.input.update(&InputContext {
            elapsed: self.frame.elapsed,
            bindings: &self.settings.keys,
            focus,
            can_fire: avatar::can_fire(&self.frame, &self.camera),
            aims,
            is_driving,
            is_first_person: self.camera.is_first_person(),
        });
    }

    fn aims(&self) -> bool {
        (self.ui.aims() || self.situation.faces_aim) && !self.camera.is_flying()
    }

    fn act(&mut self, replica: &mut Replica, now: Time) {
        let Self { settings, frame, input, camera, situation, walker, editor, ui, .. } = self;
        camera.read(replica, frame);
        camera.steer(input, settings, frame.delta_s);
        camera.set_portrait(ui.shows_wardrobe());
        editor.fly(frame, input, camera);
        camera.follow(frame, situation, input.viewport());
        editor.update(replica, frame, input, camera);
        let preview = editor.preview(frame);
        frame.extras.extend(preview);
        let (picker, modes) = (Picker { frame, camera }, ui.held_modes(&situation.modes));
        walker.update(replica, now, Intent { input, picker, situation, modes });
        avatar::fire(replica, now, picker, input);
        if input.actions().pressed(Action::Zones) {
            self.shows_overlay ^= true;
            replica.set_overlay(self.shows_overlay);
        }
    }

    /// Works out what is to be drawn and heard.
    pub fn compose(&mut self) {
        self.quality.follow_setting(self.settings.quality);
        let highlight = Highlight {
            pointed: self.ui.pie_target().or(self.candidates.targeted()),
            edit_target: self.editor.target(),
            ring: self.editor.ring(),
            look_preview: self.ui.look_preview(&self.frame),
        };
        let input = SceneInput {
            camera: self.camera.lens(),
            hides_avatar: self.camera.is_inside_avatar(),
            highlight: &highlight,
            quality: self.quality(),
        };
        self.scene.update(&mut self.frame, &input, &mut self.assets, &mut self.audio);
        let volumes = Volumes { master: self.settings.volume, music: self.settings.music };
        self.audio.mix(&self.frame, volumes, &mut self.assets);
    }

    /// A host that calls this for each picture that it draws has the quality follow its frame rate, until the
    /// player chooses a preset.
    pub fn frame_drawn(&mut self, elapsed: Duration) {
        self.quality.frame_drawn(elapsed, self.frame.avatar.is_some() && self.is_loaded());
    }
}

// What a host reads and supplies.
impl Presentation {
    pub fn draw_list(&self) -> &DrawList {
        self.scene.draw_list()
    }

    pub fn audio(&self) -> &Audio {
        &self.audio
    }

    pub fn assets_mut(&mut self) -> &mut AssetLibrary {
        &mut self.assets
    }

    pub fn ui(&self) -> &Ui {
        &self.ui
    }

    pub fn ui_mut(&mut self) -> &mut Ui {
        &mut self.ui
    }

    pub fn input(&self) -> &Input {
        &self.input
    }

    /// What is in view, and the replica's events of this frame.
    pub fn frame(&self) -> &Frame {
        &self.frame
    }

    pub fn picker(&self) -> Picker<'_> {
        Picker { frame: &self.frame, camera: &self.camera }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn settings_mut(&mut self) -> &mut Settings {
        &mut self.settings
    }

    /// Takes a language tag as any system spells it, such as `pt_BR.UTF-8`.
    pub fn set_system_locale(&mut self, tag: &str) {
        self.system_locale = locale::normalise(tag);
    }

    /// What the player has chosen to read, or else the system's language.
    pub fn locale(&self) -> Option<&str> {
        self.settings.locale.as_deref().or(self.system_locale.as_deref())
    }

    /// For a host that learns this only after it has given its [`Config`].
    pub fn set_hardware(&mut self, hardware: Hardware) {
        self.quality.set_hardware(hardware);
    }

    pub fn quality(&self) -> Quality {
        self.quality.current().0
    }

    /// The share of the viewport's width and height in pixels to draw.
    pub fn render_scale(&self) -> f32 {
        self.quality.current().1
    }

    /// Whether everything in view is drawn as it should be, with no model still on its way.
    pub fn is_loaded(&self) -> bool {
        self.scene.is_up_to_date()
            && !self.assets.is_loading_models()
            && !self.assets.is_loading_for_interface()
            && !self.ui.is_drawing_pictures()
    }

    pub fn cursor(&self) -> Cursor {
        let (focus, is_playing) = (self.input.focus(), self.frame.avatar.is_some());
        let has_aim = avatar::can_fire(&self.frame, &self.camera) || self.aims();
        match () {
            () if is_playing && self.camera.is_first_person() && self.input.can_lock_cursor() => {
                Cursor::Locked
            }
            () if focus.hovering && self.ui.is_on_button() => Cursor::Pointer,
            () if focus.hovering => Cursor::Default,
            () if self.ui.is_picking() || (has_aim && !focus.menu) => Cursor::Crosshair,
            () if self.candidates.hovered().is_some() => Cursor::Pointer,
            () => Cursor::Default,
        }
    }

    /// Whether this key with Ctrl or Command is one of edit mode's, or the game has Ctrl as a key, so that a browser
    /// must not also act on it.
    pub fn uses_shortcut(&self, key: KeyCode) -> bool {
        self.input.is_ctrl_claimed() || (self.camera.is_flying() && EditCommand::of_key(key, true).is_some())
    }

    /// An export that the designer has asked for. The host saves it, and calls [`Self::export_saved`].
    pub fn take_export(&mut self) -> Option<Export> {
        self.editor.take_export()
    }

    /// Takes the name of the file, or the reason that there is none.
    pub fn export_saved(&mut self, outcome: Result<&str, &str>) {
        self.editor.export_saved(outcome);
    }
}
