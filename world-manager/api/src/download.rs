//! A response that is sent as it is written, so that its size is no concern of the server's memory.

use std::io::{self, Write};

use axum::body::{Body, Bytes};
use dee_admin_protocol::AdminError;
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc;

use crate::problem::{Problem, Result};

const CHUNK_BYTES: usize = 256 << 10;
const QUEUED_CHUNKS: usize = 8;

struct ChunkWriter(mpsc::Sender<std::result::Result<Bytes, AdminError>>);

impl Write for ChunkWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let chunk = &bytes[..bytes.len().min(CHUNK_BYTES)];
        self.0.blocking_send(Ok(Bytes::copy_from_slice(chunk))).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A failure before the first byte is an error response. A later one aborts the response, so it cannot look complete.
pub(crate) async fn stream(
    write: impl FnOnce(&mut dyn Write) -> std::result::Result<(), AdminError> + Send + 'static,
) -> Result<Body> {
    let (sender, mut chunks) = mpsc::channel(QUEUED_CHUNKS);
    // It lasts as long as the caller reads, so it does not take one of the threads that answer requests.
    let writer = std::thread::Builder::new().name("download".to_owned()).spawn(move || {
        let mut to = ChunkWriter(sender);
        _ = write(&mut to).map_err(|error| to.0.blocking_send(Err(error)));
    });
    writer.map_err(Problem::unavailable)?;
    let first = chunks.recv().await.transpose()?;
    let rest = stream::poll_fn(move |cx| chunks.poll_recv(cx));
    Ok(Body::from_stream(stream::iter(first.map(Ok)).chain(rest)))
}
