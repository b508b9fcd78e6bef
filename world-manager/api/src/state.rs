//! What a handler can take as an argument. Each takes only the parts that it uses.

use std::sync::Arc;

use axum::Extension;
use axum::extract::{FromRef, State};
use utoipa_axum::router::OpenApiRouter;

use crate::admin_client::AdminClient;
use crate::auth::{Authenticator, Bearer};
use crate::limits::StreamLimiter;
use crate::player_clients::PlayerClients;

pub(crate) type Routes = OpenApiRouter<ApiState>;
pub(crate) type Admin = State<AdminClient>;
pub(crate) type Players = State<PlayerClients>;
/// The sender of a request that needs a token.
pub(crate) type Who = Extension<Bearer>;

#[derive(Clone)]
pub(crate) struct ApiState {
    admin: AdminClient,
    auth: Authenticator,
    players: PlayerClients,
    streams: Arc<StreamLimiter>,
}

impl ApiState {
    pub(crate) fn new(admin: AdminClient, auth: Authenticator) -> Self {
        Self { players: PlayerClients::new(admin.clone()), admin, auth, streams: Arc::default() }
    }
}

macro_rules! extractable {
    ($($field:ident: $part:ty),*) => {$(
        impl FromRef<ApiState> for $part {
            fn from_ref(state: &ApiState) -> Self {
                state.$field.clone()
            }
        }
    )*};
}
extractable!(admin: AdminClient, auth: Authenticator, players: PlayerClients, streams: Arc<StreamLimiter>);
