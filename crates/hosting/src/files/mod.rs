//! Sites that are files.
//!
//! A request is first looked up among the prepared answers. Only a miss goes through `route`
//! (which file?) and `answer` (which headers and bytes?).

mod answer;
mod caches;
mod encoding;
mod fingerprint;
mod listing;
mod media;
pub mod range;
mod route;

use std::sync::Arc;

use axum::{
    body::Body,
    http::{Method, Response, StatusCode, header, request::Parts},
};
use shiponce_content::{Folder, Source};
use shiponce_protocol::{AppId, Result};

use crate::{Earlier, page};
pub use caches::Caches;
use caches::Question;
use encoding::Encoding;
use route::Route;

/// Bytes in the path and query of one request.
const URL_BYTES: usize = 16 << 10;

pub struct Files<'a> {
    pub caches: &'a Arc<Caches>,
    pub app: AppId,
    pub content: &'a Arc<dyn Source>,
    pub root: Folder,
    pub spa: bool,
    pub earlier: &'a [Earlier],
}

impl Files<'_> {
    pub async fn serve(&self, request: &Parts) -> Response<Body> {
        let path = request.uri.path();
        if path.len() + request.uri.query().map_or(0, str::len) > URL_BYTES {
            return page::plain(StatusCode::URI_TOO_LONG, "This address is too long.");
        }
        let question = Question {
            app: self.app,
            root: self.root.hash,
            spa: self.spa,
            for_asset: media::is_for_asset(&request.headers),
            encoding: Encoding::accepted(&request.headers),
            address: [host(request), "\n", path].concat(),
        };
        if only_reads(request)
            && let Some(answer) = self.caches.answers.get(&question)
        {
            return answer.respond(&request.headers, self.content);
        }
        Box::pin(self.work_out(question, request)).await.unwrap_or_else(|problem| {
            tracing::error!(app = %self.app, %problem, "can't read a site's content");
            page::plain(StatusCode::SERVICE_UNAVAILABLE, "This site can't be read just now.")
        })
    }

    async fn work_out(&self, question: Question, request: &Parts) -> Result<Response<Body>> {
        self.caches.start_sweeping();
        let rules = self.rules().await?;
        Ok(match self.route(&rules, request).await? {
            Route::Redirect(status, location) => page::redirect(status, &location),
            _ if !only_reads(request) => page::method_not_allowed(),
            Route::Nothing(status) => page::plain(status, "There is no page at this address."),
            Route::Locked => page::plain(StatusCode::FORBIDDEN, "This page is not public."),
            Route::File(choice) => {
                let answer = Arc::new(self.prepare(&choice, &rules, question.encoding).await?);
                if choice.settled {
                    self.caches.answers.insert(question, answer.clone());
                }
                answer.respond(&request.headers, self.content)
            }
        })
    }
}

fn host(request: &Parts) -> &str {
    request.headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default()
}

fn only_reads(request: &Parts) -> bool {
    matches!(request.method, Method::GET | Method::HEAD)
}
