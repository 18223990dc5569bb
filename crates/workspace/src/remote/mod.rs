//! HTTP to one server. Every wait ends on idleness, and none on total time.

mod content;
mod failure;

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use futures_util::{Stream, StreamExt, stream};
use reqwest::{Client, ClientBuilder, Method, RequestBuilder, Response, header, redirect};
use serde::de::DeserializeOwned;
use shiponce_protocol::{Code, KEEP_ALIVE_MS, Problem, Result, VERSION};
use sse_stream::{Sse, SseByteStream};
use tokio::time::timeout;

pub use self::failure::{Failure, is_due, next_try};
use crate::{Workspace, local, mirror::Mirror, server::Server};

/// Longer than a cancel waits on the server.
const ANSWER_PATIENCE: Duration = Duration::from_secs(10);
const STREAM_PATIENCE: Duration = Duration::from_millis(3 * KEEP_ALIVE_MS);
const EVENTS_AT_ONCE: usize = 16_384;

pub type Answer<T> = Result<T, Failure>;

#[derive(Clone)]
pub struct Remote {
    pub server: Server,
    address: String,
    token: String,
    mirror: Arc<Mirror>,
}

impl Workspace {
    /// Starts the local server, if that is the one and it is not running.
    pub(crate) async fn reach(&self, server: &Server) -> Answer<Remote> {
        if server.url().is_none()
            && let Err(problem) = self.renew_local().await
        {
            tracing::warn!(%problem, "the local server of another release was not replaced");
        }
        let wanted = server.clone();
        let access = self.blocking(move |workspace| match wanted.url() {
            Some(url) => Ok((url.to_owned(), workspace.token(&wanted)?)),
            None => local::start(&workspace.home).map(|access| (access.url(), access.token)),
        });
        match access.await {
            Ok((address, token)) => Ok(self.remote(server, address, token)),
            Err(reason) if reason.code == Code::Unreachable => {
                self.mirror.write(|db| db.set_trouble(server, Some(&reason)))?;
                Err(Failure::Offline { reason, retry_after: None })
            }
            Err(problem) => Err(problem.into()),
        }
    }

    pub(crate) fn remote(&self, server: &Server, address: String, token: String) -> Remote {
        Remote { server: server.clone(), address, token, mirror: self.mirror.clone() }
    }
}

fn client(configure: fn(ClientBuilder) -> ClientBuilder) -> Client {
    #[expect(
        deprecated,
        reason = "`ring` lacks post-quantum exchange, but builds with no extra tools"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    // A redirect is a portal's doing, and must not be given the press.
    let builder = || {
        Client::builder()
            .redirect(redirect::Policy::none())
            .user_agent(format!("shiponce/{VERSION}"))
    };
    // A machine with no root certificates gets a client that says so for each HTTPS server.
    (configure(builder()).build().or_else(|_| builder().tls_certs_only([]).build()))
        .expect("a client with no certificates can be built")
}

impl Remote {
    /// No other address may use plain HTTP.
    fn is_loopback(&self) -> bool {
        self.address.starts_with("http:")
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        // Loopback needs neither a proxy nor the slow load of certificates.
        static PLAIN: LazyLock<Client> =
            LazyLock::new(|| client(|builder| builder.no_proxy().tls_certs_only([])));
        static SECURE: LazyLock<Client> = LazyLock::new(|| client(|builder| builder));
        let client = if self.is_loopback() { &PLAIN } else { &SECURE };
        client.request(method, format!("{}/v1/{path}", self.address)).bearer_auth(&self.token)
    }

    pub fn get(&self, path: &str) -> RequestBuilder {
        self.request(Method::GET, path)
    }

    pub fn post(&self, path: &str) -> RequestBuilder {
        self.request(Method::POST, path)
    }

    pub async fn json<T: DeserializeOwned>(&self, request: RequestBuilder) -> Answer<T> {
        let answer = async {
            let body = self.body(self.send(request).await?).await?;
            serde_json::from_slice(&body).map_err(|_| Failure::foreign(&self.server))
        };
        self.noted(answer.await)
    }

    /// For a request whose answer has no body.
    pub async fn call(&self, request: RequestBuilder) -> Answer<()> {
        self.noted(self.send(request).await.map(drop))
    }

    /// Server-sent events, as many at a time as have arrived. A stream only ends by failing.
    pub async fn events(
        &self,
        request: RequestBuilder,
    ) -> Answer<impl Stream<Item = Vec<Sse>> + Unpin + use<>> {
        let opened = self.send(request).await.and_then(|response| {
            let kind = response.headers().get(header::CONTENT_TYPE);
            let is_stream =
                kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
            if is_stream { Ok(response) } else { Err(Failure::foreign(&self.server)) }
        });
        let bytes = stream::unfold(self.noted(opened)?, async |mut response| {
            let chunk = timeout(STREAM_PATIENCE, response.chunk()).await.ok()?.ok()??;
            Some((Ok::<_, std::io::Error>(chunk), response))
        });
        let events = SseByteStream::new(bytes).scan((), |(), event| std::future::ready(event.ok()));
        Ok(Box::pin(events.ready_chunks(EVENTS_AT_ONCE)))
    }

    async fn send(&self, request: RequestBuilder) -> Answer<Response> {
        let response = timeout(ANSWER_PATIENCE, request.send()).await.map_err(|_| self.silent())?;
        self.successful(response).await
    }

    async fn successful(&self, response: reqwest::Result<Response>) -> Answer<Response> {
        let response = response.map_err(|error| Failure::of_transport(&self.server, &error))?;
        if response.status().is_success() {
            return Ok(response);
        }
        let (status, headers) = (response.status(), response.headers().clone());
        let body = self.body(response).await?;
        Err(match Failure::of_reply(&self.server, status, &headers, &body) {
            Failure::Refused(Problem { code: Code::Unauthorized, .. }) => {
                let message = format!("The token for {} was refused", self.server);
                Problem::new(Code::Unauthorized, message, "Log in again with a valid token").into()
            }
            failure => failure,
        })
    }

    async fn body(&self, mut response: Response) -> Answer<Vec<u8>> {
        let mut body = Vec::new();
        while let Some(chunk) = (timeout(ANSWER_PATIENCE, response.chunk()).await)
            .map_err(|_| self.silent())?
            .map_err(|error| Failure::of_transport(&self.server, &error))?
        {
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }

    fn silent(&self) -> Failure {
        Failure::offline(&self.server, "it does not answer")
    }

    /// Records whether the server could be reached, for every window to show.
    fn noted<T>(&self, answer: Answer<T>) -> Answer<T> {
        let trouble = match &answer {
            Err(Failure::Offline { reason, .. }) => Some(reason),
            Err(Failure::Refused(problem)) if problem.code == Code::Unauthorized => Some(problem),
            _ => None,
        };
        if self.mirror.read(|db| db.trouble(&self.server))?.as_ref() != trouble {
            self.mirror.write(|db| db.set_trouble(&self.server, trouble))?;
        }
        answer
    }
}
