//! An outside service on loopback, which records what it is asked.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

#[derive(Clone, Debug)]
pub struct MockRequest {
    pub method: String,
    /// With its query.
    pub path: String,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

/// A status, further headers as lines that each end in CRLF, and a body.
pub struct MockReply(pub u16, pub String, pub String);

impl MockReply {
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self(status, String::new(), body.to_string())
    }
}

/// It answers each request on a thread of its own, until the tests end.
pub struct MockService {
    /// Such as `http://127.0.0.1:8080`.
    pub url: String,
    requests: Arc<Mutex<Vec<MockRequest>>>,
}

impl MockService {
    pub fn start(answer: impl Fn(&MockRequest) -> MockReply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let service =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let (requests, answer) = (service.requests.clone(), Arc::new(answer));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (requests, answer) = (requests.clone(), answer.clone());
                std::thread::spawn(move || {
                    let Some(request) = read(&stream) else { return };
                    requests.lock().unwrap().push(request.clone());
                    let MockReply(status, headers, body) = answer(&request);
                    let head = format!("HTTP/1.1 {status} Mock\r\nConnection: close\r\n{headers}");
                    _ = stream
                        .write_all(format!("{head}Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
                });
            }
        });
        service
    }

    pub fn requests(&self) -> Vec<MockRequest> {
        self.requests.lock().unwrap().clone()
    }
}

/// Nothing if the caller has gone before its request was whole.
fn read(stream: &TcpStream) -> Option<MockRequest> {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while !head.ends_with("\r\n\r\n") {
        reader.read_line(&mut head).ok().filter(|length| *length > 0)?;
    }
    let headers = head.lines().skip(1).filter_map(|line| line.split_once(": "));
    let headers = BTreeMap::from_iter(headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())));
    let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    let mut words = head.split(' ').map(str::to_owned);
    Some(MockRequest {
        method: words.next()?,
        path: words.next()?,
        headers,
        body: String::from_utf8(body).ok()?,
    })
}
