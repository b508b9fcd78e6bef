//! Changes, as server-sent events.
//!
//! Each stream polls for changes only when its last events have been read, so a slow reader costs the world less, not more.

use std::convert::Infallible;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Extension;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, HeaderValue};
use axum::response::sse::{self, KeepAlive, Sse};
use dee_admin_protocol::RulesRequest;
use dee_admin_protocol::accounts::AccountRole;
use futures_util::{Stream, StreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::debugging::LogItem;
use super::entities::get_entity;
use crate::admin_client::reply;
use crate::auth::Authenticator;
use crate::connections::{BusyGuard, Connection};
use crate::limits::{StreamLimiter, StreamSlot};
use crate::player_clients::Transcript;
use crate::problem::{Problem, Result};
use crate::state::{Admin, Players, Routes, Who};

const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// The most content versions that a reader is told it has missed.
const MAX_MISSED_VERSIONS: u64 = 1000;

pub(super) fn operations() -> Routes {
    Routes::new().routes(routes!(stream_events))
}

/// The data of one event.
#[derive(Serialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum Event {
    /// The live content version, at first and whenever it changes.
    Version { version: u64 },
    /// A line for the caller's avatar, while that is in the world through this API.
    Message { text: String },
    /// For a designer: a new line of the rules' log.
    Log { line: LogItem },
    /// The entity asked for, as `/api/entities/{id}` gives it, at first and whenever it changes.
    Entity { entity: Json },
    /// Events that belong here may be missing, because the server no longer has them.
    Gap { detail: String },
    /// Why the stream ends.
    End { detail: String },
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct EventsQuery {
    /// An entity to follow.
    entity: Option<u64>,
}

/// An event's id: the last version, message and line of the log that its reader has had.
#[derive(Clone, Copy)]
struct Cursor {
    version: u64,
    message: u64,
    /// None while the reader may not see the log.
    line: Option<u64>,
}

impl Cursor {
    fn parse(id: &HeaderValue) -> Option<Self> {
        let numbers: Vec<u64> =
            id.to_str().ok()?.split('-').map(|it| it.parse().ok()).collect::<Option<_>>()?;
        match numbers[..] {
            [version, message] => Some(Self { version, message, line: None }),
            [version, message, line] => Some(Self { version, message, line: Some(line) }),
            _ => None,
        }
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.version, self.message)?;
        self.line.iter().try_for_each(|line| write!(f, "-{line}"))
    }
}

/// One open stream, and how far it has got.
struct EventStream {
    admin: Admin,
    players: Players,
    auth: Authenticator,
    who: Who,
    entity: Option<(u64, Json)>,
    cursor: Cursor,
    unsent: Vec<(Cursor, Event)>,
    slot: Arc<StreamSlot>,
    _busy: BusyGuard,
}

impl EventStream {
    fn push(&mut self, event: Event) {
        self.unsent.push((self.cursor, event));
    }

    fn push_gap(&mut self, what: &str) {
        self.push(Event::Gap { detail: format!("{what} may be missing here") });
    }

    async fn poll(&mut self) -> Result<()> {
        // A token that has been revoked, or a role that has been taken away, stops working here too.
        self.who.caller = self.auth.authenticate(&self.who.token).await?;
        // The log comes first, so that the very first id has its place there.
        self.read_log().await?;
        self.read_versions().await?;
        self.read_messages();
        if let Some((id, last_sent)) = &mut self.entity {
            let entity = json!(
                get_entity(self.admin.clone(), self.players.clone(), self.who.clone(), Path(*id)).await?.0
            );
            if *last_sent != entity {
                last_sent.clone_from(&entity);
                self.push(Event::Entity { entity });
            }
        }
        Ok(())
    }

    async fn read_log(&mut self) -> Result<()> {
        if self.who.caller.role < AccountRole::Designer {
            self.cursor.line = None;
            return Ok(());
        }
        // The last line that was read is asked for again. If that is still kept, so is every later one.
        let from = self.cursor.line.unwrap_or(0).saturating_sub(1);
        let lines = reply!(self.admin.rules("", RulesRequest::Logs(from)).await?, Logs);
        let Some(last) = self.cursor.line else {
            self.cursor.line = Some(lines.last().map_or(0, |line| line.number));
            return Ok(());
        };
        if last > 0 && lines.first().is_none_or(|line| line.number != last) {
            self.cursor.line = Some(0);
            self.push_gap("lines of the log");
        }
        for line in lines.into_iter().filter(|line| line.number > last) {
            self.cursor.line = Some(line.number);
            self.push(Event::Log { line: line.into() });
        }
        Ok(())
    }

    async fn read_versions(&mut self) -> Result<()> {
        let live = reply!(self.admin.rules(self.who.name(), RulesRequest::Game).await?, Game).content_version;
        let first = match self.cursor.version {
            0 => live,
            last if last > live || live - last > MAX_MISSED_VERSIONS => {
                self.push_gap("content versions");
                live
            }
            last => last + 1,
        };
        for version in first..=live {
            self.cursor.version = version;
            self.push(Event::Version { version });
        }
        Ok(())
    }

    fn read_messages(&mut self) {
        let transcripts = self.players.transcripts(&self.who.caller, self.cursor.message);
        for Transcript { began, messages, .. } in transcripts {
            for (number, text) in messages {
                if number - 1 > self.cursor.message.max(began) {
                    self.cursor.message = number - 1;
                    self.push_gap("messages");
                }
                self.cursor.message = number;
                self.push(Event::Message { text });
            }
        }
    }

    /// Waits, and polls again. Returns false once the stream has ended.
    async fn wait_and_poll(&mut self) -> bool {
        tokio::time::sleep(POLL_INTERVAL).await;
        if let Err(problem) = self.poll().await {
            self.push(Event::End { detail: problem.detail().to_owned() });
            return false;
        }
        Instant::now() < self.slot.ends
    }
}

/// Stream changes. Each event's data is an `Event`.
#[utoipa::path(get, path = "/api/events", security(("bearer" = ["player"])),
    params(EventsQuery, ("Last-Event-ID" = Option<String>, Header, description = "The `id` of the last event that was read")),
    responses((status = OK, content_type = "text/event-stream")))]
async fn stream_events(
    (admin, players, State(auth)): (Admin, Players, State<Authenticator>),
    streams: State<Arc<StreamLimiter>>,
    who: Who,
    Extension(connection): Extension<Connection>,
    headers: HeaderMap,
    query: Query<EventsQuery>,
) -> Result<Sse<impl Stream<Item = std::result::Result<sse::Event, Infallible>>>> {
    let resumed = headers.get("last-event-id").filter(|id| !id.is_empty()).map(|id| {
        Cursor::parse(id).ok_or_else(|| Problem::invalid("`Last-Event-ID` is not the id of an event"))
    });
    let resumed = resumed.transpose()?;
    let fresh = Cursor { version: 0, message: players.first_message(who.name()), line: None };
    let mut events = EventStream {
        entity: query.entity.map(|id| (id, Json::Null)),
        cursor: resumed.unwrap_or(fresh),
        unsent: Vec::new(),
        slot: streams.open(who.name(), who.address)?,
        _busy: connection.mark_busy(),
        admin,
        players,
        auth,
        who,
    };
    if resumed.is_some_and(|cursor| cursor.message < fresh.message.min(events.players.forgotten())) {
        events.push_gap("messages");
    }
    events.poll().await?;
    let first = std::mem::take(&mut events.unsent);
    let later = stream::unfold(Some(events), async |events| {
        let mut events = events?;
        let is_open = events.wait_and_poll().await;
        Some((std::mem::take(&mut events.unsent), is_open.then_some(events)))
    });
    let events = stream::iter([first]).chain(later).flat_map(stream::iter);
    let encode = |(cursor, event): (Cursor, Event)| {
        Ok(sse::Event::default().id(cursor.to_string()).data(json!(event).to_string()))
    };
    Ok(Sse::new(events.map(encode)).keep_alive(KeepAlive::default()))
}
