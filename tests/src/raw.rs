//! The HTTP API with no workspace in between, and snapshots made in memory.

use std::{net::SocketAddr, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use futures_util::StreamExt;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use shiponce_content::{Entry, File, Folder, Kind, Name, Node, Object, Snapshot, Tree, pack};
use shiponce_protocol::{AppId, Build, LOG_END_EVENT, LogEnd, LogLine, Recipe, SnapshotId};
use sse_stream::SseStream;

/// A snapshot of one flat folder.
#[derive(Clone)]
pub struct Packed {
    pub id: SnapshotId,
    pub root: Folder,
    pub pack: Bytes,
}

impl Packed {
    pub fn page(text: &str) -> Self {
        Self::of(
            &[("index.html", text.as_bytes())],
            Recipe { output: Some("".into()), ..Recipe::default() },
        )
    }

    /// A page that is served once the shell command has succeeded.
    pub fn built(text: &str, command: &str) -> Self {
        let command = format!("{command} && mkdir dist && cp index.html dist");
        let build = Some(Build { command, ..Build::default() });
        let recipe = Recipe { build, output: Some("dist".into()), ..Recipe::default() };
        Self::of(&[("index.html", text.as_bytes())], recipe)
    }

    /// No file may be larger than a chunk.
    pub fn of(files: &[(&str, &[u8])], recipe: Recipe) -> Self {
        let (mut objects, mut tree) = (Vec::new(), Tree::default());
        for (name, bytes) in files {
            let chunk = Object::new(Kind::Chunk, bytes.to_vec());
            let file = File { hash: chunk.hash, size: bytes.len() as u64, executable: false };
            tree.entries.push(Entry { name: Name(name.as_bytes().into()), node: Node::File(file) });
            objects.push(chunk);
        }
        tree.entries.sort_by(|one, other| one.name.cmp(&other.name));
        let root = Folder { hash: tree.encode().hash, totals: tree.totals().unwrap() };
        let snapshot = Snapshot { root, recipe }.encode();
        let id = snapshot.hash;
        objects.extend([tree.encode(), snapshot]);
        Self { id, root, pack: pack::encode(&objects) }
    }
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    /// A string, if it is not JSON.
    pub body: Value,
}

impl Answer {
    pub async fn to(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        let (status, text) = (response.status().as_u16(), response.text().await.unwrap());
        Self { status, body: serde_json::from_str(&text).unwrap_or(text.into()) }
    }

    #[track_caller]
    pub fn text(&self, field: &str) -> &str {
        self.body[field].as_str().unwrap_or_else(|| panic!("{self:?} has no {field}"))
    }

    #[track_caller]
    pub fn deployment(&self) -> &str {
        self.text("deployment_id")
    }
}

#[derive(Clone)]
pub struct Api {
    pub address: SocketAddr,
    pub token: String,
    pub client: reqwest::Client,
}

impl Api {
    pub fn new(address: SocketAddr, token: &str) -> Self {
        shiponce_store::install_tls();
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]);
        let client = client.redirect(reqwest::redirect::Policy::none());
        let client = client.timeout(Duration::from_secs(120)).build().unwrap();
        Self { address, token: token.into(), client }
    }

    pub fn with_token(&self, token: &str) -> Self {
        Self { token: token.into(), ..self.clone() }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client
            .request(method, format!("http://{}{path}", self.address))
            .bearer_auth(&self.token)
    }

    /// `route` is as in `GET /v1/apps`.
    pub async fn call(&self, route: &str, body: Value) -> Answer {
        let (method, path) = route.split_once(' ').unwrap();
        Answer::to(self.request(method.parse().unwrap(), path).json(&body)).await
    }

    pub async fn get(&self, path: &str) -> Answer {
        Answer::to(self.request(Method::GET, path)).await
    }

    pub async fn upload(&self, app: AppId, site: &Packed) {
        let request = self.request(Method::POST, &format!("/v1/apps/{app}/packs"));
        let answer = Answer::to(request.body(site.pack.clone())).await;
        assert_eq!(answer.status, 204, "{answer:?}");
    }

    /// Presses for content that was uploaded before.
    pub async fn press(&self, app: AppId, slug: &str, site: &Packed) -> Answer {
        self.call(
            &format!("POST /v1/apps/{app}/publish"),
            json!({"slug": slug, "snapshot": site.id}),
        )
        .await
    }

    /// Presses with the content inside the request. `more` has further fields.
    pub async fn publish(&self, app: AppId, slug: &str, site: &Packed, mut more: Value) -> Answer {
        more["slug"] = slug.into();
        more["snapshot"] = json!(site.id);
        more["pack"] = BASE64_STANDARD.encode(&site.pack).into();
        self.call(&format!("POST /v1/apps/{app}/publish"), more).await
    }

    /// Publishes, and waits for the result.
    pub async fn deploy(&self, app: AppId, slug: &str, site: &Packed) -> LogEnd {
        self.end_of(self.publish(app, slug, site, json!({})).await.deployment()).await
    }

    /// Follows a log to its end. A stream that breaks off has no [`LogEnd`].
    pub async fn follow(&self, deployment: &str, after: u64) -> (Vec<LogLine>, Option<LogEnd>) {
        let mut lines = Vec::new();
        let request = self.request(Method::GET, &format!("/v1/deployments/{deployment}/log"));
        let response = request.header("last-event-id", after).send().await.unwrap();
        let mut events = SseStream::from_bytes_stream(response.bytes_stream());
        while let Some(Ok(event)) = events.next().await {
            let data = event.data.unwrap_or_default();
            if event.event.as_deref() == Some(LOG_END_EVENT) {
                return (lines, Some(serde_json::from_str(&data).unwrap()));
            }
            lines.push(serde_json::from_str(&data).unwrap());
        }
        (lines, None)
    }

    pub async fn end_of(&self, deployment: &str) -> LogEnd {
        self.follow(deployment, 0).await.1.expect("the log's stream has an end")
    }

    /// A visitor's request, as to `blog.localhost/about`.
    pub fn visitor(&self, link: &str) -> RequestBuilder {
        let link = link.trim_start_matches("http://");
        let (host, path) = link.split_once('/').unwrap_or((link, ""));
        self.client.get(format!("http://{}/{path}", self.address)).header("host", host)
    }

    pub async fn visit(&self, link: &str) -> (u16, String) {
        let response = self.visitor(link).send().await.unwrap();
        (response.status().as_u16(), response.text().await.unwrap())
    }
}

impl crate::Server {
    /// With the admin token.
    pub fn raw(&self) -> Api {
        Api::new(self.port.address().parse().unwrap(), crate::TOKEN)
    }
}
