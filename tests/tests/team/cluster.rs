//! Real `shiponce serve` processes on one database and one bucket.

use futures_util::future::join_all;
use serde_json::json;
use shiponce_protocol::AppId;
use shiponce_tests::{
    Gate, Server,
    postgres::Postgres,
    raw::{Api, Packed},
    s3::S3,
};

pub struct Cluster {
    pub database: String,
    pub s3: S3,
}

impl Cluster {
    pub fn on(postgres: &Postgres) -> Self {
        Self { database: postgres.new_database(), s3: S3::start() }
    }

    pub fn stopped(&self, more: &[&str]) -> Server {
        let mut server = Server::stopped(
            &[&["--database", &self.database, "--storage", S3::STORAGE], more].concat(),
        );
        server
            .environment
            .extend(self.s3.variables().map(|(name, value)| (name.into(), value.into())));
        server
    }

    /// They start together.
    pub async fn replicas<const N: usize>(&self, more: &[&str]) -> [Server; N] {
        let mut servers = [(); N].map(|()| self.stopped(more));
        join_all(servers.iter_mut().map(Server::start)).await;
        servers
    }
}

/// Starts a build of `page`, and returns its deployment once it waits at the gate.
pub async fn start_build(api: &Api, app: AppId, page: &str, gate: &Gate) -> String {
    let before = gate.builds().len();
    let site = Packed::built(page, &format!("{} && rm -r dist", gate.command()));
    let answer = api.publish(app, &app.to_string(), &site, json!({})).await;
    assert_eq!(answer.status, 202, "{answer:?}");
    gate.reached_by(before + 1).await;
    answer.deployment().into()
}

pub async fn page_of(server: &Server, app: AppId) -> String {
    server.raw().visit(&format!("{app}.localhost")).await.1
}

/// The sum of one metric over the replicas.
pub async fn metric(servers: &[&Server], name: &str) -> f64 {
    let mut sum = 0.0;
    for server in servers {
        let text = server.raw().get("/metrics").await.body;
        let values = text.as_str().unwrap().lines().filter_map(|line| line.strip_prefix(name));
        sum += values.map(|value| value.trim().parse::<f64>().unwrap()).sum::<f64>();
    }
    sum
}
