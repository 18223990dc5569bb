//! Passing requests to an app, and its responses back, as they stream.

use std::{
    net::{IpAddr, SocketAddr},
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

use axum::{
    BoxError,
    body::{Body, HttpBody},
    http::{
        HeaderMap, HeaderValue, Method, Request, Response, StatusCode, Uri, Version, header,
        request::Parts,
    },
};
use bytes::Bytes;
use hyper::{
    body::{Frame, Incoming, SizeHint},
    upgrade::OnUpgrade,
};
use hyper_util::{
    client::legacy::{Client, connect::HttpConnector},
    rt::{TokioExecutor, TokioIo, TokioTimer},
};

use crate::{Connect, Lease, page};

/// The headers that are about one connection, besides those that `Connection` names.
pub const HOP_BY_HOP: [&str; 8] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "transfer-encoding",
    "upgrade",
];
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);
const IDLE_CONNECTIONS_PER_APP: usize = 64;

/// An app may close an idle connection just as a request is sent on it, and then nobody can tell
/// whether the app acted. So only requests that can be sent twice use the pool.
pub struct Proxy {
    pooled: Client<HttpConnector, Body>,
    fresh: Client<HttpConnector, Body>,
}

impl Default for Proxy {
    fn default() -> Self {
        let client = |idle_connections| {
            let mut connector = HttpConnector::new();
            connector.set_nodelay(true);
            connector.set_connect_timeout(Some(CONNECT_TIMEOUT));
            Client::builder(TokioExecutor::new())
                .pool_timer(TokioTimer::new())
                .pool_idle_timeout(IDLE_TIMEOUT)
                .pool_max_idle_per_host(idle_connections)
                .build(connector)
        };
        Self { pooled: client(IDLE_CONNECTIONS_PER_APP), fresh: client(0) }
    }
}

impl Proxy {
    pub async fn forward(
        &self,
        upstream: &dyn Connect,
        request: Request<Body>,
        peer: SocketAddr,
    ) -> Response<Body> {
        if request.method() == Method::CONNECT {
            return page::plain(StatusCode::NOT_IMPLEMENTED, "This server opens no tunnels.");
        }
        self.exchange(upstream, request, peer).await.unwrap_or_else(|error| {
            tracing::warn!(?error, "an app did not answer");
            page::plain(StatusCode::BAD_GATEWAY, "This app is not answering. Try again shortly.")
        })
    }

    async fn exchange(
        &self,
        upstream: &dyn Connect,
        request: Request<Body>,
        peer: SocketAddr,
    ) -> Result<Response<Body>, BoxError> {
        let lease = upstream.connect().await?;
        let (mut head, body) = request.into_parts();
        let visitor = head.extensions.remove::<OnUpgrade>().filter(|_| is_websocket(&head.headers));
        readdress(&mut head, lease.address, peer.ip().to_canonical())?;
        if visitor.is_some() {
            mark_as_websocket(&mut head.headers);
        }
        let mut answer = self.send(head, body).await?;

        let switched = answer.status() == StatusCode::SWITCHING_PROTOCOLS;
        let app = switched.then(|| hyper::upgrade::on(&mut answer));
        let (mut head, body) = answer.into_parts();
        head.version = Version::HTTP_11;
        remove_hop_by_hop(&mut head.headers);
        let Some(app) = app else {
            return Ok(Response::from_parts(head, Body::new(Leased { body, _lease: lease })));
        };
        tokio::spawn(tunnel(visitor.ok_or("the app switched protocols unasked")?, app, lease));
        mark_as_websocket(&mut head.headers);
        Ok(Response::from_parts(head, Body::empty()))
    }

    async fn send(&self, mut head: Parts, body: Body) -> Result<Response<Incoming>, BoxError> {
        if head.method.is_safe() && body.is_end_stream() {
            match self.pooled.request(Request::from_parts(head.clone(), Body::empty())).await {
                Err(error) if !error.is_connect() => {}
                outcome => return Ok(outcome?),
            }
        } else if !body.is_end_stream() && !head.headers.contains_key(header::CONTENT_LENGTH) {
            head.headers.insert(header::TRANSFER_ENCODING, HeaderValue::from_static("chunked"));
        }
        Ok(self.fresh.request(Request::from_parts(head, body)).await?)
    }
}

fn readdress(head: &mut Parts, app: SocketAddr, peer: IpAddr) -> Result<(), BoxError> {
    let headers = &mut head.headers;
    let host = match head.uri.authority() {
        Some(authority) => Some(authority.as_str().try_into()?),
        None => headers.get(header::HOST).cloned(),
    };
    remove_hop_by_hop(headers);
    // Our listener answers this itself, once the body is read.
    headers.remove(header::EXPECT);
    headers.remove("x-forwarded-host");
    if let Some(host) = host {
        headers.insert("x-forwarded-host", host.clone());
        headers.insert(header::HOST, host);
    }
    // Only a proxy on this machine is believed about who the visitor is.
    if !peer.is_loopback() {
        for name in ["forwarded", "x-forwarded-for", "x-forwarded-port", "x-real-ip"] {
            headers.remove(name);
        }
    }
    let earlier = headers.get_all("x-forwarded-for").iter().filter_map(|list| list.to_str().ok());
    let chain: Vec<_> = earlier.map(str::to_owned).chain([peer.to_string()]).collect();
    headers.insert("x-forwarded-for", chain.join(", ").try_into()?);
    // Whatever ends TLS may run anywhere, and a visitor who lies here fools only themselves.
    if headers.get("x-forwarded-proto").is_none_or(|scheme| scheme != "https") {
        headers.insert("x-forwarded-proto", HeaderValue::from_static("http"));
    }
    let path = head.uri.path_and_query().map_or("/", |path| path.as_str());
    head.uri =
        Uri::builder().scheme("http").authority(app.to_string()).path_and_query(path).build()?;
    head.version = Version::HTTP_11;
    head.extensions.clear();
    Ok(())
}

fn remove_hop_by_hop(headers: &mut HeaderMap) {
    // A length that came with a transfer encoding is not the length of the body.
    if headers.contains_key(header::TRANSFER_ENCODING) {
        headers.remove(header::CONTENT_LENGTH);
    }
    let lists: Vec<_> = headers.get_all(header::CONNECTION).iter().cloned().collect();
    let named = lists.iter().filter_map(|list| list.to_str().ok()).flat_map(|list| list.split(','));
    for name in named.map(str::trim).chain(HOP_BY_HOP) {
        headers.remove(name);
    }
}

/// No other upgrade is passed on: through `h2c`, a visitor could send headers that we never see.
fn is_websocket(headers: &HeaderMap) -> bool {
    headers.get(header::UPGRADE).is_some_and(|to| to.as_bytes().eq_ignore_ascii_case(b"websocket"))
}

fn mark_as_websocket(headers: &mut HeaderMap) {
    headers.insert(header::CONNECTION, HeaderValue::from_static("upgrade"));
    headers.insert(header::UPGRADE, HeaderValue::from_static("websocket"));
}

async fn tunnel(visitor: OnUpgrade, app: OnUpgrade, _lease: Lease) {
    if let Ok((visitor, app)) = tokio::try_join!(visitor, app) {
        let (mut visitor, mut app) = (TokioIo::new(visitor), TokioIo::new(app));
        if let Err(error) = tokio::io::copy_bidirectional(&mut visitor, &mut app).await {
            tracing::debug!(%error, "a WebSocket broke");
        }
    }
}

/// A response's body, which keeps the app from being stopped while it is sent.
struct Leased {
    body: Incoming,
    _lease: Lease,
}

impl HttpBody for Leased {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        Pin::new(&mut self.body).poll_frame(context)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
