//! The one listener. A request's `Host` decides whether an app or the API answers.

use std::{convert::Infallible, net::SocketAddr, sync::Arc, time::Duration};

use axum::{Router, body::Body, extract::ConnectInfo, http::Request, response::IntoResponse};
use hyper::{
    body::Incoming,
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use socket2::{SockRef, TcpKeepalive};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{reply::ApiError, sites::Sites};

/// How long a connection may wait between requests, or take over one request's head. It is longer
/// than Caddy's two minutes, so that we never close a connection just as Caddy sends on it.
const HEAD_TIMEOUT: Duration = Duration::from_secs(150);
/// A peer can vanish in the middle of a request, or on a WebSocket, where no other limit applies.
const PROBE_AFTER: Duration = Duration::from_secs(300);
/// How long requests may go on once the server has stopped.
const LAST_REQUESTS: Duration = Duration::from_secs(2);

struct Front {
    sites: Arc<Sites>,
    api: TowerToHyperService<Router>,
}

pub async fn serve(
    listener: TcpListener,
    sites: Arc<Sites>,
    api: Router,
    stopped: &CancellationToken,
) {
    let front = Arc::new(Front { sites, api: TowerToHyperService::new(api) });
    let connections = TaskTracker::new();
    while let Some(accepted) = stopped.run_until_cancelled(listener.accept()).await {
        match accepted {
            Ok((stream, peer)) => {
                connections.spawn(converse(front.clone(), stream, peer, stopped.child_token()));
            }
            Err(error) => {
                // Usually no file descriptor is free, and trying again at once would only spin.
                tracing::warn!(%error, "can't accept a connection");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
    drop(listener);
    connections.close();
    let _ = tokio::time::timeout(LAST_REQUESTS, connections.wait()).await;
}

async fn converse(front: Arc<Front>, stream: TcpStream, peer: SocketAddr, stop: CancellationToken) {
    // Log lines are small writes that must not wait for one another.
    let _ = stream.set_nodelay(true);
    let _ = SockRef::from(&stream).set_tcp_keepalive(&TcpKeepalive::new().with_time(PROBE_AFTER));
    let front = &*front;
    let answer = service_fn(|request: Request<Incoming>| async move {
        let mut request = request.map(Body::new);
        match front.sites.site_for(request.headers()).await {
            Ok(Some(site)) => {
                Ok::<_, Infallible>(front.sites.hosting.serve(&site, request, peer).await)
            }
            Err(problem) => Ok(ApiError::from(problem).into_response()),
            Ok(None) => {
                request.extensions_mut().insert(ConnectInfo(peer));
                front.api.call(request).await
            }
        }
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_TIMEOUT)
        .serve_connection(TokioIo::new(stream), answer)
        .with_upgrades();
    tokio::pin!(connection);
    let ended = match stop.run_until_cancelled(connection.as_mut()).await {
        Some(ended) => ended,
        None => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    if let Err(error) = ended {
        tracing::debug!(%peer, %error, "a connection broke");
    }
}
