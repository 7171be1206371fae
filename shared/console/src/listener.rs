//! Takes connections for `fleet serve`, and drops those that never send a request.

use std::time::Duration;

use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;

use crate::body::PATIENCE;
use crate::{Console, router};

/// Serves until the process ends. `axum::serve` would wait for a request's head for ever.
pub fn serve(console: Console, listener: std::net::TcpListener) -> std::io::Result<()> {
    let service = TowerToHyperService::new(router(console)?);
    listener.set_nonblocking(true)?;
    tokio::runtime::Runtime::new()?.block_on(async {
        let listener = tokio::net::TcpListener::from_std(listener)?;
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
        loop {
            match listener.accept().await {
                Ok((stream, _)) => {
                    drop(tokio::spawn(http.serve_connection(TokioIo::new(stream), service.clone())))
                }
                // The process may have run out of files, of which the deadlines soon free some.
                Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
            }
        }
    })
}
