//! Takes connections for `fleet serve`, and drops those that never send a request.

use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::sync::Semaphore;

use crate::body::PATIENCE;
use crate::{Console, router};

/// The process asks the system to let it open this many files.
const OPEN_FILES: u64 = 16_384;

/// Serves until the process ends. `axum::serve` would wait for a request's head for ever.
pub fn serve(console: Console, listener: std::net::TcpListener) -> std::io::Result<()> {
    let service = TowerToHyperService::new(router(console)?);
    // A connection may hold a file besides its socket, and the stages must not run out of files.
    let most_connections = rlimit::increase_nofile_limit(OPEN_FILES)?.min(OPEN_FILES) / 3;
    let connections = Arc::new(Semaphore::new(most_connections as usize));
    listener.set_nonblocking(true)?;
    tokio::runtime::Runtime::new()?.block_on(async {
        let listener = tokio::net::TcpListener::from_std(listener)?;
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
        loop {
            let permit = connections.clone().acquire_owned().await.map_err(std::io::Error::other)?;
            let Ok((stream, _)) = listener.accept().await else {
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            let connection = http.serve_connection(TokioIo::new(stream), service.clone());
            tokio::spawn(async move {
                // A client that breaks off is nobody's fault here.
                connection.await.ok();
                drop(permit);
            });
        }
    })
}
