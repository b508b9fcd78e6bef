//! Calls to outside services and OpenID Connect providers, which the rules' process makes on threads of their own.
//!
//! Secrets are read from the environment here, and nothing that this crate returns holds one.

mod call;
mod http;
mod pool;
mod provider;
mod secrets;

use std::sync::Arc;

use dee_accounts::{ProviderJob, ProviderOutcome};
use dee_admin_protocol::AdminError;
use dee_model::service::{ServiceCall, ServiceOutcome};

use self::http::HttpClient;
use self::pool::Pool;
use self::provider::Providers;
pub use self::secrets::Environment;

const BROKEN: &str = "the server could not make the call";

/// How a piece of work has ended.
pub enum Outcome {
    /// With the id of its [`ServiceCall`].
    Service(u64, ServiceOutcome),
    Provider(ProviderOutcome),
}

/// Starts calls, and never waits for one. It has no thread while it has nothing to do.
pub struct ServiceClient {
    pool: Pool,
    shared: Arc<Shared>,
}

struct Shared {
    environment: Environment,
    http: HttpClient,
    providers: Providers,
    deliver: Box<dyn Fn(Outcome) + Send + Sync>,
}

impl ServiceClient {
    /// `deliver` is given exactly one outcome for each piece of work, on any thread.
    pub fn new(environment: Environment, deliver: impl Fn(Outcome) + Send + Sync + 'static) -> Self {
        let (http, providers) = Default::default();
        let shared = Shared { environment, http, providers, deliver: Box::new(deliver) };
        Self { pool: Pool::default(), shared: Arc::new(shared) }
    }

    pub fn call_service(&self, call: ServiceCall) {
        let (id, lane) = (call.id, format!("services.{}", call.request.service));
        self.start(
            lane,
            move |shared| Outcome::Service(id, call::attempt(&shared.http, &shared.environment, &call)),
            Outcome::Service(id, ServiceOutcome::Unreachable(BROKEN.to_owned())),
        );
    }

    pub fn ask_provider(&self, job: ProviderJob) {
        let (number, lane) = (job.number, format!("sign_in.{}", job.step.provider));
        let ask = move |shared: &Shared| {
            let result =
                shared.providers.ask(&shared.http, &shared.environment, job).map_err(AdminError::from);
            Outcome::Provider(ProviderOutcome { number, result })
        };
        self.start(
            lane,
            ask,
            Outcome::Provider(ProviderOutcome { number, result: Err(AdminError::unavailable(BROKEN)) }),
        );
    }

    fn start(
        &self,
        lane: String,
        work: impl FnOnce(&Shared) -> Outcome + Send + 'static,
        otherwise: Outcome,
    ) {
        let mut delivery = Delivery { shared: self.shared.clone(), outcome: Some(otherwise) };
        self.pool.run(lane, Box::new(move || delivery.fill(work)));
    }
}

/// Delivers its outcome when it is dropped, so work that the pool refuses, or that panics, is still answered.
struct Delivery {
    shared: Arc<Shared>,
    outcome: Option<Outcome>,
}

impl Delivery {
    fn fill(&mut self, work: impl FnOnce(&Shared) -> Outcome) {
        self.outcome = Some(work(&self.shared));
    }
}

impl Drop for Delivery {
    fn drop(&mut self) {
        self.outcome.take().into_iter().for_each(&self.shared.deliver);
    }
}
