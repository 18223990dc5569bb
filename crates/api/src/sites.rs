//! From a request's `Host` to the site that hosting serves.

use std::{
    collections::HashMap,
    net::SocketAddr,
    sync::{Arc, PoisonError, RwLock},
};

use async_trait::async_trait;
use axum::{
    body::Body,
    http::{Request, header::HOST},
    response::{IntoResponse, Response},
};
use shiponce_hosting::{Connect, Earlier, Hosting, Lease, Site};
use shiponce_orchestrator::Orchestrator;
use shiponce_protocol::{AppId, DeploymentId, Result, Slug, Target};
use shiponce_store::{Route, Served, Store};

use crate::{Context, reply::ApiError};

pub struct Sites {
    /// `.DOMAIN`
    suffix: String,
    store: Store,
    orchestrator: Orchestrator,
    hosting: Hosting,
    /// Each site with the routes epoch in which it was read. Only sites that exist are kept.
    known: RwLock<HashMap<String, (u64, Arc<Site>)>>,
}

impl Sites {
    pub fn new(domain: &str, context: &Context) -> Self {
        Self {
            suffix: format!(".{}", domain.to_ascii_lowercase()),
            store: context.store.clone(),
            orchestrator: context.orchestrator.clone(),
            hosting: Hosting::new(),
            known: RwLock::default(),
        }
    }

    /// The `SLUG` of `SLUG.DOMAIN`. A request with none is for the API.
    pub fn label(&self, request: &Request<Body>) -> Option<String> {
        let host = request.headers().get(HOST)?.to_str().ok()?;
        let mut label = host.split(':').next()?.trim_end_matches('.').to_ascii_lowercase();
        label.truncate(label.strip_suffix(&self.suffix)?.len());
        (!label.contains('.') && !Slug::is_reserved(&label)).then_some(label)
    }

    pub async fn serve(&self, label: String, request: Request<Body>, peer: SocketAddr) -> Response {
        match self.site(label).await {
            Ok(site) => self.hosting.serve(&site, request, peer).await,
            Err(problem) => ApiError::from(problem).into_response(),
        }
    }

    async fn site(&self, label: String) -> Result<Arc<Site>> {
        let epoch = self.store.routes_epoch();
        let known = self.known.read().unwrap_or_else(PoisonError::into_inner).get(&label).cloned();
        if let Some((_, site)) = known.as_ref().filter(|(read_in, _)| Some(*read_in) == epoch) {
            return Ok(site.clone());
        }
        let route = match (self.store.route(label.clone()).await, known) {
            (Ok(route), _) => route,
            // Without its database a server goes on serving what it last knew.
            (Err(_), Some((_, site))) => return Ok(site),
            (Err(problem), None) => return Err(problem),
        };
        let mut known = self.known.write().unwrap_or_else(PoisonError::into_inner);
        let Some(route) = route else {
            known.remove(&label);
            return Ok(Arc::new(Site::Unpublished));
        };
        let site = Arc::new(self.site_for(route));
        if let Some(epoch) = epoch {
            known.insert(label, (epoch, site.clone()));
        }
        Ok(site)
    }

    fn site_for(&self, Route { app, deployment, served, target, earlier }: Route) -> Site {
        let preview = target == Target::Preview;
        match served {
            Served::Files { root, spa } => Site::Files {
                content: Arc::new(self.store.content(app)),
                earlier: earlier.into_iter().map(|(root, until)| Earlier { root, until }).collect(),
                app,
                root,
                spa,
                preview,
            },
            Served::Container { .. } => {
                let orchestrator = self.orchestrator.clone();
                Site::Proxy {
                    upstream: Arc::new(ContainerApp { orchestrator, app, deployment }),
                    preview,
                }
            }
            Served::Elsewhere { url: Some(url), .. } => Site::Redirect { url },
            Served::Elsewhere { url: None, .. } | Served::Nothing => Site::Unpublished,
        }
    }
}

struct ContainerApp {
    orchestrator: Orchestrator,
    app: AppId,
    deployment: DeploymentId,
}

#[async_trait]
impl Connect for ContainerApp {
    async fn connect(&self) -> Result<Lease> {
        let upstream = self.orchestrator.upstream(self.app, self.deployment).await?;
        Ok(Lease { address: upstream.address, guard: Box::new(upstream) })
    }
}
