//! What answers a URL. In order: a forced rule, a file, an asset of an earlier deployment, any
//! other rule, a file in another letter case, the single-page fallback, and the 404 page.

use std::time::SystemTime;

use axum::http::{StatusCode, Uri, request::Parts};
use shiponce_protocol::{Code, Millis, Result};

use super::{
    Files,
    fingerprint::Fingerprint,
    host,
    listing::{Case, Found},
    media,
};
use crate::{path::SitePath, rules::Rules};

pub enum Route {
    File(Choice),
    Redirect(StatusCode, String),
    /// An error for which the site has no page.
    Nothing(StatusCode),
    Locked,
}

pub struct Choice {
    pub asked: SitePath,
    pub found: Found,
    pub status: StatusCode,
    pub immutable: bool,
    /// Whether the path gets this answer whatever the query, for as long as the root is live.
    pub settled: bool,
    /// Whether a request for a script or a picture would not get this answer.
    pub is_fallback: bool,
}

impl Route {
    /// A file that answers for a path which is not its own.
    fn stand_in(asked: &SitePath, found: Found, status: StatusCode, is_fallback: bool) -> Self {
        // Errors are not remembered by URL, so a scan of random URLs pushes nothing out.
        let settled = status.is_success() && Fingerprint::of(asked) == Fingerprint::None;
        Self::File(Choice {
            asked: asked.clone(),
            found,
            status,
            immutable: false,
            settled,
            is_fallback,
        })
    }

    /// A file at its own path, or the way to the canonical form of that path.
    fn own(uri: &Uri, asked: &SitePath, found: Found, settled: bool) -> Self {
        if found.trailing_slash != asked.trailing_slash || uri.path().contains("//") {
            let canonical = SitePath { trailing_slash: found.trailing_slash, ..asked.clone() };
            let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
            return Self::Redirect(StatusCode::MOVED_PERMANENTLY, format!("{canonical}{query}"));
        }
        let immutable = Fingerprint::of(&found.path) == Fingerprint::Certain;
        let (asked, status) = (asked.clone(), StatusCode::OK);
        Self::File(Choice { asked, found, status, immutable, settled, is_fallback: false })
    }
}

impl Files<'_> {
    pub(super) async fn route(&self, rules: &Rules, request: &Parts) -> Result<Route> {
        let asked = SitePath::parse(request.uri.path());
        let mut route = self.choose(rules, request, &asked).await?;
        if let Route::File(choice) = &mut route {
            if rules.locks(&asked, &choice.found.path) {
                return Ok(Route::Locked);
            }
            choice.settled &= !rules.redirects.reads_query_of(&asked);
        }
        Ok(route)
    }

    async fn choose(&self, rules: &Rules, request: &Parts, asked: &SitePath) -> Result<Route> {
        let uri = &request.uri;
        let is_page = !media::is_for_asset(&request.headers) && media::may_be_page(asked);
        let own = match self.find(self.root, asked, Case::Same).await? {
            Some(found) => Some(Route::own(uri, asked, found, true)),
            None => self.find_earlier(asked).await?.map(|old| Route::own(uri, asked, old, false)),
        };
        for rule in rules.redirects.matching(asked, uri, host(request)) {
            if own.is_some() && !rule.forced {
                continue;
            }
            if rule.status.is_redirection() {
                return Ok(Route::Redirect(rule.status, rule.target));
            }
            let target = rule.target.split(['?', '#']).next().unwrap_or_default();
            match self.find(self.root, &SitePath::parse(target), Case::Any).await? {
                // `/* /index.html 200` is the single-page fallback by another name.
                Some(found) if rule.is_fallback && !is_page && media::is_html(&found.path) => {}
                Some(found) => {
                    return Ok(Route::stand_in(asked, found, rule.status, rule.is_fallback));
                }
                None if rule.status == StatusCode::NOT_FOUND => return self.not_found(asked).await,
                None if !rule.status.is_success() => return Ok(Route::Nothing(rule.status)),
                None if rule.forced => return self.not_found(asked).await,
                None => {}
            }
        }
        if let Some(route) = own {
            return Ok(route);
        }
        if let Some(found) = self.find(self.root, asked, Case::Any).await? {
            return Ok(Route::own(uri, asked, found, true));
        }
        if self.spa
            && is_page
            && let Some(index) = self.find(self.root, &SitePath::default(), Case::Any).await?
        {
            return Ok(Route::stand_in(asked, index, StatusCode::OK, true));
        }
        self.not_found(asked).await
    }

    async fn find_earlier(&self, asked: &SitePath) -> Result<Option<Found>> {
        if Fingerprint::of(asked) == Fingerprint::None {
            return Ok(None);
        }
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as Millis;
        for earlier in self.earlier.iter().filter(|earlier| now < earlier.until) {
            match self.find(earlier.root, asked, Case::Same).await {
                Ok(Some(found)) if !media::is_html(&found.path) => return Ok(Some(found)),
                // Clean-up may have taken an earlier deployment. That is no fault of this one.
                Err(problem) if problem.code != Code::MissingContent => {
                    return Err(problem);
                }
                _ => {}
            }
        }
        Ok(None)
    }

    async fn not_found(&self, asked: &SitePath) -> Result<Route> {
        Ok(match self.find(self.root, &SitePath::parse("/404.html"), Case::Same).await? {
            Some(found) => Route::stand_in(asked, found, StatusCode::NOT_FOUND, false),
            None => Route::Nothing(StatusCode::NOT_FOUND),
        })
    }
}
