//! Signing in with an OpenID Connect provider through the player's browser, as RFC 8252 describes.
//!
//! The ticket comes back to a port on this machine. Whoever else makes such a link, the ticket never reaches them.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::{Arc, OnceLock, Weak};
use std::thread;
use std::time::Duration;

use dee_client_protocol::message::{Credential, GuestProof};
use dee_model::secret::Secret;
use dee_model::tr;
use url::{Url, form_urlencoded};

const ACCEPT_INTERVAL: Duration = Duration::from_millis(50);
/// A browser may open a connection and send nothing on it.
const READ_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_REQUEST_BYTES: u64 = 32 << 10;

type Outcome = Result<Ticket, String>;

/// Proof of who the player is at a provider. It can be spent once.
#[derive(Clone, Debug)]
pub struct Ticket {
    pub ticket: Secret,
    /// The account that is linked to it.
    pub name: String,
    /// Whether none is, so that signing in makes one under the name that the client joins with.
    pub is_new: bool,
}

impl Ticket {
    pub fn sign_in(&self) -> Credential {
        Credential::Token(self.ticket.0.clone())
    }

    /// Signs in to the account of a session's or a guest's token, and links the provider to it.
    pub fn link(&self, own_token: Secret) -> Credential {
        Credential::Guest(GuestProof { token: Some(own_token), pass: Some(self.ticket.clone()) })
    }
}

/// A sign-in that waits for the browser. Dropping it closes its port.
pub struct BrowserSignIn {
    url: Url,
    outcome: Arc<OnceLock<Outcome>>,
}

impl BrowserSignIn {
    /// `page_url` and `provider` are from the title screen.
    pub fn start(page_url: &str, provider: &str) -> io::Result<Self> {
        // A server says where its page is, and must not have anything else opened on this machine.
        let url = Url::parse(page_url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.ok_or_else(|| io::Error::other("the server's page has no web address"))?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let (state, port) = (format!("{:032x}", rand::random::<u128>()), listener.local_addr()?.port());
        url.path_segments_mut()
            .expect("a web address has a path")
            .pop_if_empty()
            .extend(["sign-in", provider]);
        url.set_query(Some(&format!("state={state}&port={port}")));
        let outcome = Arc::default();
        let waiting = Arc::downgrade(&outcome);
        thread::Builder::new()
            .name("sign-in".to_owned())
            .spawn(move || listen(&listener, &state, &waiting))?;
        Ok(Self { url, outcome })
    }

    /// What to open in the browser.
    pub fn url(&self) -> &str {
        self.url.as_str()
    }

    /// The ticket, or why there is none, once the browser has come back.
    pub fn poll(&self) -> Option<Outcome> {
        self.outcome.get().cloned()
    }
}

fn listen(listener: &TcpListener, state: &str, waiting: &Weak<OnceLock<Outcome>>) {
    while let Some(slot) = waiting.upgrade().filter(|slot| slot.get().is_none()) {
        match listener.accept().and_then(|(stream, _)| answer(&stream, state)) {
            Ok(outcome) => outcome.into_iter().for_each(|outcome| _ = slot.set(outcome)),
            Err(_) => thread::sleep(ACCEPT_INTERVAL),
        }
    }
}

/// Any page can send a request here, so one without this sign-in's state is ignored.
fn answer(mut stream: &TcpStream, state: &str) -> io::Result<Option<Outcome>> {
    stream.set_nonblocking(false)?;
    stream.set_read_timeout(Some(READ_TIMEOUT))?;
    let lines = BufReader::new(stream.take(MAX_REQUEST_BYTES)).lines().map_while(Result::ok);
    let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
    let query =
        head.first().and_then(|line| line.strip_prefix("GET /?")?.split(' ').next()).unwrap_or_default();
    let value =
        |name| form_urlencoded::parse(query.as_bytes()).find(|it| it.0 == name).map(|it| it.1.into_owned());
    let outcome = value("state").filter(|given| given == state).map(|_| {
        let ticket = Secret(value("ticket").ok_or_else(|| value("error").unwrap_or_default())?);
        Ok(Ticket { ticket, name: value("name").unwrap_or_default(), is_new: value("new").is_some() })
    });
    let (status, text) = match outcome {
        Some(_) => ("200 OK", tr!("You can close this tab, and go back to the game.")),
        None => ("404 Not Found", ""),
    };
    let headers = "Content-Type: text/plain; charset=utf-8\r\nCache-Control: no-store\r\nConnection: close";
    _ = write!(stream, "HTTP/1.1 {status}\r\n{headers}\r\nContent-Length: {}\r\n\r\n{text}", text.len());
    Ok(outcome)
}
