//! From a request's `Host` to the site that hosting serves.

mod learn;

use std::{collections::HashMap, sync::Arc};

use async_trait::async_trait;
use axum::http::HeaderMap;
use parking_lot::RwLock;
use shiponce_hosting::{Connect, Earlier, Hosting, Lease, Site};
use shiponce_orchestrator::Orchestrator;
use shiponce_protocol::{AppId, DeploymentId, Result, Target};
use shiponce_store::{Host, Route, Served, Store};

use crate::hosts;

pub struct Sites {
    pub hosting: Hosting,
    store: Store,
    orchestrator: Orchestrator,
    /// Only names that some app has are kept.
    known: RwLock<HashMap<Host, Known>>,
}

#[derive(Clone)]
struct Known {
    app: AppId,
    site: Arc<Site>,
    /// The routes' epoch in which it is sure to be true. At other times it is only a last resort.
    epoch: Option<u64>,
}

impl Sites {
    pub fn new(store: Store, orchestrator: Orchestrator) -> Self {
        Self { hosting: Hosting::new(), store, orchestrator, known: RwLock::default() }
    }

    /// `None` if the request is for the API.
    pub async fn site_for(&self, headers: &HeaderMap) -> Result<Option<Arc<Site>>> {
        match hosts::name_in(headers)
            .and_then(|name| hosts::classify(name, &self.store.links().domain))
        {
            Some(host @ Host::Label(_)) => {
                Ok(Some(self.site(host).await?.unwrap_or_else(|| Arc::new(Site::Unpublished))))
            }
            Some(host @ Host::Domain(_)) => Ok(self.site(host).await.unwrap_or_default()),
            None => Ok(None),
        }
    }

    /// `None` for a name that no app has.
    pub async fn site(&self, host: Host) -> Result<Option<Arc<Site>>> {
        let epoch = self.store.routes_epoch().await;
        let known = self.known.read().get(&host).cloned();
        let fresh = match (epoch, &known) {
            (Ok(epoch @ Some(_)), Some(known)) if known.epoch == epoch => {
                return Ok(Some(known.site.clone()));
            }
            // Boxed, so that requests for a known site don't carry this large future around.
            (Ok(epoch), _) => Box::pin(self.read(host, epoch)).await,
            (Err(problem), _) => Err(problem),
        };
        // Without its database a server goes on serving what it last knew.
        fresh.or_else(|problem| known.map(|known| Some(known.site)).ok_or(problem))
    }

    async fn read(&self, host: Host, epoch: Option<u64>) -> Result<Option<Arc<Site>>> {
        let Some(route) = self.store.route(host.clone()).await? else {
            self.known.write().remove(&host);
            return Ok(None);
        };
        let (app, site) = (route.app, Arc::new(self.site_of(route)));
        self.known.write().insert(host, Known { app, site: site.clone(), epoch });
        Ok(Some(site))
    }

    fn site_of(&self, Route { app, deployment, target, earlier }: Route) -> Site {
        let Some((deployment, served)) = deployment else { return Site::Unpublished };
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
