//! Takes connections for `fleet serve`, and drops those that never send a request.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use crate::body::READ_TIMEOUT;
use crate::console::Console;
use crate::server::router;

/// The process asks the system to let it open this many files.
const OPEN_FILES: u64 = 16_384;
/// A connection may hold a file besides its socket, and as many again are left for the stages.
const FILES_PER_CONNECTION: u64 = 3;
const PAUSE_AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(100);

/// Serves until the process ends. `axum::serve` is not used, since it would wait for a request's head for ever.
pub fn serve(console: Console, listener: std::net::TcpListener) -> io::Result<()> {
    let router = router(console)?;
    let open_files = rlimit::increase_nofile_limit(OPEN_FILES)?.min(OPEN_FILES);
    let max_connections = (open_files / FILES_PER_CONNECTION) as usize;
    listener.set_nonblocking(true)?;
    tokio::runtime::Runtime::new()?.block_on(accept_connections(listener, router, max_connections))
}

async fn accept_connections(
    listener: std::net::TcpListener,
    router: Router,
    max_connections: usize,
) -> io::Result<()> {
    let listener = TcpListener::from_std(listener)?;
    let service = TowerToHyperService::new(router);
    let connections = Arc::new(Semaphore::new(max_connections));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(READ_TIMEOUT);
    loop {
        let permit = connections.clone().acquire_owned().await.map_err(io::Error::other)?;
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(PAUSE_AFTER_FAILED_ACCEPT).await;
            continue;
        };
        let connection = http.serve_connection(TokioIo::new(stream), service.clone());
        tokio::spawn(async move {
            // A client that breaks off is no fault of the server's, so the error is not reported.
            connection.await.ok();
            drop(permit);
        });
    }
}
