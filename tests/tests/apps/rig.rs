//! An engine, a server that uses it, and a project.

use shiponce_tests::{
    Home, Run, Running, Server, Site, get,
    podman::{Podman, write_web_app},
    until,
};

pub const VOLUME: &str = "[container]\nvolumes = ['/data']\n";

/// The server is dropped before its engine.
pub struct Rig {
    pub server: Server,
    pub home: Home,
    pub site: Site,
    pub podman: Podman,
}

impl Rig {
    pub fn stopped(arguments: &[&str]) -> Self {
        let podman = Podman::start();
        let mut server = Server::stopped(&[&["--builds", "container"], arguments].concat());
        server.environment.push(("DOCKER_HOST".into(), podman.host().into()));
        Self { home: Home::of(server.url()), server, site: Site::empty("app"), podman }
    }

    pub async fn new(arguments: &[&str]) -> Self {
        let mut rig = Self::stopped(arguments);
        rig.server.start().await;
        rig
    }

    /// With the web app in the project's folder, and these settings.
    pub async fn with_app(settings: &str) -> Self {
        let rig = Self::new(&[]).await;
        write_web_app(rig.site.path(), "");
        rig.site.write("shiponce.toml", settings);
        rig
    }

    pub fn start(&self, version: &str) -> Running {
        self.site.write("version", version);
        self.home.start(&self.site, &["publish", "--json"])
    }

    pub async fn publish(&self, version: &str) -> Run {
        let run = self.start(version).finish().await;
        run.ended("published", 0);
        run
    }

    pub async fn command(&self, arguments: &[&str]) -> serde_json::Value {
        self.home.json(&self.site, arguments).await
    }

    pub async fn page(&self, path: &str) -> String {
        get(self.server.link("app") + path).await.text()
    }

    pub async fn has_containers(&self, count: usize) {
        let what = format!("{count} containers");
        until(&what, async || (self.podman.containers().len() == count).then_some(())).await;
    }
}
