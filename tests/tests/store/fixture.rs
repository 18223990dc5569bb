//! One app in a real store.

use std::time::Duration;

use shiponce_protocol::{
    AppId, Conflict, DeploymentId, Envelope, Intent, PressId, Problem, Status, Target,
};
use shiponce_store::{Claim, ClaimOutcome, Config, PressRequest, Served, Store};
use shiponce_tests::{
    postgres::{self, Postgres},
    raw::Packed,
};
use tempfile::TempDir;

pub const KEEP: u32 = 3;

pub struct Fixture {
    pub store: Store,
    pub config: Config,
    pub app: AppId,
    _folder: TempDir,
}

impl Fixture {
    pub async fn on_sqlite() -> Self {
        Self::open(None).await
    }

    pub async fn on_postgres() -> Self {
        Self::open(Some(Postgres::shared().new_database())).await
    }

    async fn open(database: Option<String>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let config = Config {
            database,
            keep: KEEP,
            keep_uploads: Duration::from_secs(3600),
            notice_channels: vec!["test"],
            ..Config::new(folder.path())
        };
        let store = Store::open(config.clone()).await.unwrap();
        Self { store, config, app: AppId::random(), _folder: folder }
    }

    /// A second store on the same database, which holds none of the first one's claims.
    pub async fn replica(&self) -> Store {
        Store::open_beside_server(self.config.clone()).await.unwrap()
    }

    /// Changes rows behind the store's back, which is how time passes here.
    pub fn sql(&self, statement: &str) {
        match &self.config.database {
            Some(url) => drop(postgres::sql(url, statement)),
            None => {
                let file = rusqlite::Connection::open(self.config.data.join("server.db")).unwrap();
                file.execute_batch(statement).unwrap();
            }
        }
    }

    pub fn rows_in(&self, table: &str) -> u32 {
        let count = format!("SELECT count(*) FROM {table}");
        match &self.config.database {
            Some(url) => postgres::sql(url, &count).parse().unwrap(),
            None => {
                let file = rusqlite::Connection::open(self.config.data.join("server.db")).unwrap();
                file.query_row(&count, [], |row| row.get(0)).unwrap()
            }
        }
    }

    pub fn pass_ten_minutes(&self) {
        self.sql("UPDATE apps SET heartbeat_at = heartbeat_at - 600000");
        self.sql("UPDATE deployments SET started_at = started_at - 600000");
    }

    pub fn request(&self, intent: Intent) -> PressRequest {
        let (key, slug) = (PressId::random().to_string(), "blog".parse().ok());
        PressRequest { app: self.app, key, slug, intent, envelope: Envelope::default() }
    }

    /// Uploads the site, and returns a press of it that is yet to be sent.
    pub async fn press_of(&self, site: &Packed) -> PressRequest {
        self.store.content(self.app).put_pack(site.pack.clone()).await.unwrap();
        self.request(Intent::Publish { snapshot: site.id, target: Target::Live, rebuild: false })
    }

    pub async fn page(&self, text: &str) -> PressRequest {
        self.press_of(&Packed::page(text)).await
    }

    pub async fn send(&self, press: &PressRequest) -> ClaimOutcome {
        self.store.press(press.clone()).await.unwrap().0
    }

    pub async fn win(&self, press: &PressRequest) -> Claim {
        won(self.send(press).await)
    }

    pub async fn conflict(&self, press: &PressRequest) -> Conflict {
        match self.send(press).await {
            ClaimOutcome::Conflict(conflict) => conflict,
            _ => panic!("the press was accepted"),
        }
    }

    /// Takes a claim to its successful end, as an orchestrator would.
    pub async fn finish(&self, claim: Claim) -> DeploymentId {
        use shiponce_content::Source;
        let served = match (claim.job.restores.clone(), claim.job.snapshot) {
            (Some(served), _) => served,
            (None, Some(id)) => {
                let root = self.store.content(claim.job.app).snapshot(id).await.unwrap().root;
                Served::Files { root, spa: false }
            }
            (None, None) => Served::Nothing,
        };
        claim.go_live(&served).await.unwrap();
        claim.job.deployment
    }

    pub async fn deploy(&self, press: &PressRequest) -> DeploymentId {
        self.finish(self.win(press).await).await
    }

    pub async fn publish(&self, text: &str) -> DeploymentId {
        self.deploy(&self.page(text).await).await
    }

    pub async fn fail(&self, press: &PressRequest) -> DeploymentId {
        let claim = self.win(press).await;
        claim.end(Status::Failed, &Problem::internal("it broke")).await.unwrap();
        claim.job.deployment
    }

    pub async fn live(&self) -> Option<DeploymentId> {
        self.store.app(self.app).await.unwrap().live.map(|live| live.id)
    }

    pub async fn status(&self, id: DeploymentId) -> Status {
        self.store.deployment(id).await.unwrap().status
    }
}

pub fn won(outcome: ClaimOutcome) -> Claim {
    match outcome {
        ClaimOutcome::Won(claim) => *claim,
        ClaimOutcome::Conflict(conflict) => panic!("{conflict:?}"),
        _ => panic!("nothing was started"),
    }
}

/// Bytes that no other call returns.
pub fn noise(length: usize) -> Vec<u8> {
    std::iter::repeat_with(|| fastrand::u8(..)).take(length).collect()
}
