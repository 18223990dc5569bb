//! Serves what is live: the files of a site, or an app behind a proxy.
//!
//! The caller maps a host name to a [`Site`]. Nothing here knows of claims or builds.

mod files;
mod page;
mod path;
mod proxy;
mod rules;

use std::{net::SocketAddr, sync::Arc};

use async_trait::async_trait;
use axum::{
    body::Body,
    http::{HeaderValue, Method, Request, Response, StatusCode, Uri, header},
};
use shiponce_content::{Folder, Source};
use shiponce_protocol::{AppId, Millis, Result};

pub use rules::check_rules;

/// What one host name leads to.
#[derive(Clone)]
pub enum Site {
    Files {
        app: AppId,
        content: Arc<dyn Source>,
        root: Folder,
        /// Whether `index.html` answers for pages that have no file.
        spa: bool,
        /// Newest first.
        earlier: Vec<Earlier>,
        preview: bool,
    },
    Proxy {
        upstream: Arc<dyn Connect>,
        preview: bool,
    },
    /// The site is at another address. The request's path and query are added to it.
    Redirect {
        url: String,
    },
    Unpublished,
}

/// A replaced deployment, whose fingerprinted assets open tabs may still ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Earlier {
    pub root: Folder,
    pub until: Millis,
}

/// Says where an app listens just now.
#[async_trait]
pub trait Connect: Send + Sync {
    async fn connect(&self) -> Result<Lease>;
}

/// The use of an app's address. It is kept until the response or the tunnel ends.
pub struct Lease {
    pub address: SocketAddr,
    pub guard: Box<dyn Send + Sync>,
}

/// The caches and connections that all sites share. It is cheap to clone.
#[derive(Clone, Default)]
pub struct Hosting {
    caches: Arc<files::Caches>,
    proxy: Arc<proxy::Proxy>,
}

impl Hosting {
    pub fn new() -> Self {
        Self::default()
    }

    /// WebSockets need a connection that is served with upgrades.
    pub async fn serve(
        &self,
        site: &Site,
        request: Request<Body>,
        peer: SocketAddr,
    ) -> Response<Body> {
        let head_only = request.method() == Method::HEAD;
        let mut response = match *site {
            Site::Files { app, ref content, root, spa, ref earlier, .. } => {
                let caches = &self.caches;
                files::Files { caches, app, content, root, spa, earlier }
                    .serve(&request.into_parts().0)
                    .await
            }
            // Boxed, so that requests for files don't carry this large future around.
            Site::Proxy { ref upstream, .. } => {
                Box::pin(self.proxy.forward(&**upstream, request, peer)).await
            }
            Site::Redirect { ref url } => {
                page::redirect(StatusCode::TEMPORARY_REDIRECT, &elsewhere(url, request.uri()))
            }
            Site::Unpublished => page::plain(StatusCode::NOT_FOUND, "Nothing is published here."),
        };
        if let Site::Files { preview: true, .. } | Site::Proxy { preview: true, .. } = site {
            // A preview's link is its only protection. Set last, so that no site can undo it.
            let headers = response.headers_mut();
            headers.insert(page::X_ROBOTS_TAG, HeaderValue::from_static("noindex, nofollow"));
            headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("no-referrer"));
        }
        if head_only {
            *response.body_mut() = Body::empty();
        }
        response
    }
}

fn elsewhere(url: &str, asked: &Uri) -> String {
    match asked.path_and_query().map(|rest| rest.as_str()) {
        Some(rest) if rest != "/" && rest.starts_with('/') && !url.contains(['?', '#']) => {
            format!("{}{rest}", url.trim_end_matches('/'))
        }
        _ => url.to_owned(),
    }
}
