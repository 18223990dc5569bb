//! A `shiponce serve` process, which can be killed and started again on its port and data.

use std::{
    ffi::OsString,
    path::Path,
    process::{Command, Stdio},
};

use rustix::process::Signal;
use serde_json::Value;
use tempfile::TempDir;

use crate::{Port, Run, Running, binary, client, signal, until};

pub const TOKEN: &str = "admin-token-of-the-tests";

pub struct Server {
    process: Option<Running>,
    pub port: Port,
    /// After `--listen` and `--data`. With no `--builds` among them, builds run on the host.
    pub arguments: Vec<String>,
    pub environment: Vec<(String, OsString)>,
    /// A command that runs the server, such as `unshare -m`. It must `exec` it.
    pub wrapper: Vec<String>,
    data: TempDir,
}

impl Server {
    pub fn stopped(arguments: &[&str]) -> Self {
        Self {
            process: None,
            port: Port::reserve(),
            arguments: arguments.iter().map(|argument| argument.to_string()).collect(),
            environment: vec![("SHIPONCE_ADMIN_TOKEN".into(), TOKEN.into())],
            wrapper: Vec::new(),
            data: TempDir::new().unwrap(),
        }
    }

    pub async fn started(arguments: &[&str]) -> Self {
        let mut server = Self::stopped(arguments);
        server.start().await;
        server
    }

    pub async fn start(&mut self) {
        self.kill();
        let mut words = self.wrapper.iter().map(OsString::from).chain([binary("shiponce").into()]);
        let mut command = Command::new(words.next().unwrap());
        command
            .args(words)
            .args(["serve", "--listen", &self.port.address(), "--data"])
            .arg(self.data());
        if !self.arguments.iter().any(|argument| argument == "--builds") {
            command.args(["--builds", "host"]);
        }
        command.args(&self.arguments).envs(self.environment.clone()).stdin(Stdio::null());
        let process = self.process.insert(Running::start(command));
        until("the server to listen", async || {
            assert!(process.result().is_none(), "The server ended: {:#?}", process.so_far());
            process.so_far().stdout.contains("Listening").then_some(())
        })
        .await;
    }

    pub fn kill(&mut self) {
        self.process = None;
    }

    /// Sends SIGTERM, and waits for it to end.
    pub async fn stop(&mut self) -> Run {
        self.signal(Signal::TERM);
        self.process.take().unwrap().finish().await
    }

    pub fn signal(&self, which: Signal) {
        signal(self.pid(), which);
    }

    pub fn pid(&self) -> u32 {
        self.process.as_ref().expect("the server is running").pid()
    }

    pub fn url(&self) -> String {
        self.port.url()
    }

    pub fn data(&self) -> &Path {
        self.data.path()
    }

    /// What it has logged since it last started.
    pub fn log(&self) -> String {
        self.process.as_ref().map(|process| process.so_far().stderr).unwrap_or_default()
    }

    /// A request to the API, with the admin token.
    pub fn request(&self, method: reqwest::Method, path: &str) -> reqwest::RequestBuilder {
        client().request(method, format!("{}{path}", self.url())).bearer_auth(TOKEN)
    }

    pub async fn api(&self, path: &str) -> Value {
        let response = self.request(reqwest::Method::GET, path).send().await.unwrap();
        response.error_for_status().unwrap().json().await.unwrap()
    }

    /// The deployments of the app with this link name, newest first.
    pub async fn deployments(&self, slug: &str) -> Vec<Value> {
        let apps = self.api(&format!("/v1/apps?slug={slug}")).await;
        let Some(id) = apps[0]["id"].as_str() else { return Vec::new() };
        self.api(&format!("/v1/apps/{id}/deployments")).await["deployments"]
            .as_array()
            .unwrap()
            .clone()
    }

    pub fn link(&self, slug: &str) -> String {
        format!("http://{slug}.localhost:{}/", self.port.number)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = self.log();
            let tail: Vec<&str> = log.lines().rev().take(25).collect();
            tail.iter().rev().for_each(|line| eprintln!("server: {line}"));
        }
    }
}
