//! The reproduction: simultaneous publishes against real servers whose builds are counted.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use async_trait::async_trait;
use futures_util::future::join_all;
use serde_json::json;
use shiponce_api::{Builder, Config, Server};
use shiponce_content::Source;
use shiponce_orchestrator::Work;
use shiponce_protocol::{AppId, Result, Status};
use shiponce_store::Served;
use tempfile::TempDir;
use tokio::{net::TcpListener, sync::watch};

use crate::raw::{Answer, Api, Packed};

/// Counts its builds. Each waits while the gate is shut, so that every press of a round meets it.
pub struct CountingBuilder {
    pub builds: AtomicUsize,
    pub gate_is_open: watch::Sender<bool>,
}

#[async_trait]
impl Builder for CountingBuilder {
    async fn build(&self, work: &Work) -> Result<Served> {
        self.builds.fetch_add(1, SeqCst);
        work.step("Build");
        let _ = self.gate_is_open.subscribe().wait_for(|is_open| *is_open).await;
        let snapshot = work.content().snapshot(work.job().snapshot.expect("a publish")).await?;
        Ok(Served::Files { root: snapshot.root, spa: false })
    }
}

/// Servers inside this process, on one database. They stop with its runtime.
pub struct Counted {
    pub replicas: Vec<Api>,
    pub builder: Arc<CountingBuilder>,
    _folder: TempDir,
}

/// How simultaneous publishes are sent.
#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Claim,
    /// The control: end whatever runs, then start.
    Old,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Round {
    pub builds: usize,
    pub accepted: usize,
    /// `publish_in_progress` answers that carry the ID of the deployment which went live.
    pub following: usize,
    pub other_answers: Vec<String>,
}

impl Counted {
    pub async fn on_sqlite() -> Self {
        Self::start(None, 1).await
    }

    pub async fn start(database: Option<String>, replicas: usize) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let builder =
            Arc::new(CountingBuilder { builds: 0.into(), gate_is_open: watch::Sender::new(true) });
        let start = async |number: usize| {
            let data = folder.path().join(number.to_string());
            std::fs::create_dir(&data).unwrap();
            let config = Config {
                database: database.clone(),
                storage: Some(folder.path().join("storage").display().to_string()),
                builder: Some(builder.clone()),
                ..Config::new(data, "first-token".into(), Default::default())
            };
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let api = Api::new(listener.local_addr().unwrap(), &config.admin_token);
            tokio::spawn(Server::open(config, listener).await.unwrap().run(std::future::pending()));
            api
        };
        Self { replicas: join_all((0..replicas).map(start)).await, builder, _folder: folder }
    }

    /// A first publish of a new app, then a republish.
    pub async fn rounds(&self, way: Way, presses: usize) -> [Round; 2] {
        let app = AppId::random();
        [
            self.round(way, presses, app, "first").await,
            self.round(way, presses, app, "second").await,
        ]
    }

    async fn round(&self, way: Way, presses: usize, app: AppId, text: &str) -> Round {
        let (site, slug, api) = (Packed::page(text), app.to_string(), &self.replicas[0]);
        api.upload(app, &site).await;
        let before = self.builder.builds.load(SeqCst);
        self.builder.gate_is_open.send_replace(false);
        let apis = self.replicas.iter().cycle().take(presses);
        let answers = join_all(apis.map(async |api| match way {
            Way::Claim => api.press(app, &slug, &site).await,
            Way::Old => press_the_old_way(api, app, &slug, &site).await,
        }))
        .await;
        self.builder.gate_is_open.send_replace(true);

        let (mut round, mut live) = (Round::default(), None);
        for answer in answers.iter().filter(|answer| answer.status == 202) {
            round.accepted += 1;
            if api.end_of(answer.deployment()).await.deployment.status == Status::Live {
                live = Some(answer.deployment());
            }
        }
        for answer in answers.iter().filter(|answer| answer.status != 202) {
            if answer.body["code"] == "publish_in_progress" && Some(answer.deployment()) == live {
                round.following += 1;
            } else {
                round.other_answers.push(answer.body.to_string());
            }
        }
        for replica in &self.replicas {
            assert_eq!(replica.visit(&format!("{slug}.localhost")).await, (200, text.into()));
        }
        Round { builds: self.builder.builds.load(SeqCst) - before, ..round }
    }
}

/// No server has the old way, so it is acted out through the API.
async fn press_the_old_way(api: &Api, app: AppId, slug: &str, site: &Packed) -> Answer {
    loop {
        let answer = api.press(app, slug, site).await;
        if answer.body["code"] != "publish_in_progress" {
            return answer;
        }
        api.call(&format!("POST /v1/deployments/{}/cancel", answer.deployment()), json!({})).await;
    }
}

impl Round {
    /// What is promised for that many presses.
    pub fn promised(presses: usize) -> Self {
        Self { builds: 1, accepted: 1, following: presses - 1, other_answers: Vec::new() }
    }
}
