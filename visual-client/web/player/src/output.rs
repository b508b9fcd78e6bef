//! What the page has to paint or do after an update. What has not changed does not cross.

use dee_presentation::settings::Settings;
use dee_presentation::ui::{AccountRequest, UiStatus, View};
use dee_presentation::{Cursor, Presentation};
use dee_replica::Event;
use serde::Serialize;
use tsify::Tsify;

use crate::view_update::{Placement, ViewUpdate};

#[derive(Serialize, Tsify)]
pub struct Output<'a> {
    repaint: Repaint<'a>,
    requests: Vec<PageRequest>,
    cursor: CursorName,
}

#[derive(Serialize, Tsify)]
pub(crate) struct Repaint<'a> {
    layers: Vec<ChangedLayer>,
    placements: Vec<Placement>,
    status: Option<&'a UiStatus>,
}

#[derive(Serialize, Tsify)]
pub(crate) struct ChangedLayer {
    /// From the back.
    index: u32,
    update: ViewUpdate,
}

/// CSS's name for a cursor, or "locked".
#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub(crate) enum CursorName {
    Default,
    Pointer,
    Crosshair,
    Locked,
}

#[derive(Serialize, Tsify)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum PageRequest {
    Join {
        name: String,
        credential: FormCredential,
    },
    CancelJoin,
    SignInWith {
        provider: String,
    },
    Account {
        request: AccountRequest,
    },
    FetchTitleAsset {
        name: String,
    },
    KeepToken {
        token: String,
    },
    KeepSettings {
        #[tsify(type = "unknown")]
        settings: Settings,
    },
    Download {
        file_name: String,
        text: String,
    },
    Warn {
        text: String,
    },
}

/// The connection adds this browser's guest token.
#[derive(Serialize, Tsify)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub(crate) enum FormCredential {
    Guest,
    SignUp { password: String },
    Password { password: String },
    Token { token: String },
}

/// Remembers what the page has been given.
pub(crate) struct Outbox {
    /// Each layer's revision and view.
    painted: Vec<(u32, Option<View>)>,
    status: Option<UiStatus>,
    settings: Settings,
}

impl Outbox {
    pub(crate) fn new(settings: &Settings) -> Self {
        Self { painted: Vec::new(), status: None, settings: settings.clone() }
    }

    pub(crate) fn take<'a>(
        &mut self,
        presentation: &'a mut Presentation,
        from_form: Vec<PageRequest>,
    ) -> Output<'a> {
        let mut requests = self.take_requests(presentation);
        requests.extend(from_form);
        let cursor = match presentation.cursor() {
            Cursor::Default => CursorName::Default,
            Cursor::Pointer => CursorName::Pointer,
            Cursor::Crosshair => CursorName::Crosshair,
            Cursor::Locked => CursorName::Locked,
        };
        Output { repaint: self.take_repaint(presentation), requests, cursor }
    }

    fn take_repaint<'a>(&mut self, presentation: &'a Presentation) -> Repaint<'a> {
        let (layers, status) = (presentation.ui().layers(), presentation.ui().status());
        self.painted.resize(layers.len(), (0, None));
        let mut placements = Vec::new();
        let layers =
            (0..).zip(layers).zip(&mut self.painted).filter_map(|((index, layer), (revision, view))| {
                (std::mem::replace(revision, layer.revision) != layer.revision).then(|| {
                    let painted = view.replace(layer.view.clone()).filter(|it| it.id == layer.view.id);
                    ChangedLayer {
                        index,
                        update: ViewUpdate::new(layer.view.clone(), painted.as_ref(), &mut placements),
                    }
                })
            });
        let layers = layers.collect();
        let is_news = self.status.as_ref() != Some(status) || status.scroll.is_some();
        if is_news {
            self.status = Some(status.clone());
        }
        Repaint { layers, placements, status: is_news.then_some(status) }
    }

    fn take_requests(&mut self, presentation: &mut Presentation) -> Vec<PageRequest> {
        let mut requests = Vec::new();
        for event in &presentation.frame().events {
            if let Event::Token(token, _) = event {
                requests.push(PageRequest::KeepToken { token: token.clone() });
            }
        }
        if self.settings != *presentation.settings() {
            self.settings = presentation.settings().clone();
            requests.push(PageRequest::KeepSettings { settings: self.settings.clone() });
        }
        while let Some(export) = presentation.take_export() {
            let file_name = format!("{}.lua", export.name);
            presentation.export_saved(Ok(&file_name));
            requests.push(PageRequest::Download { file_name, text: export.lua });
        }
        requests.extend(
            presentation.ui_mut().take_account_request().map(|request| PageRequest::Account { request }),
        );
        let warnings = presentation.assets_mut().take_warnings();
        requests.extend(warnings.into_iter().map(|text| PageRequest::Warn { text }));
        requests
    }
}
