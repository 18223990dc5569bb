//! One run of `shiponce-desktop`, and its windows.

use std::{
    path::Path,
    process::{Command, Stdio},
    rc::Rc,
};

use fantoccini::{Client, ClientBuilder, wd::WindowHandle};
use hyper_util::client::legacy::connect::HttpConnector;
use rustix::process::Signal;
use serde_json::json;

use tokio::net::TcpStream;

use super::{Desktop, Screen, Window, screen::Group};
use crate::{Port, is_alive, signal, until};

pub struct App {
    client: Client,
    known: Vec<WindowHandle>,
    screen: Rc<Screen>,
    pub pid: u32,
    _driver: Group,
    _port: Port,
}

impl App {
    pub async fn start(desktop: &Desktop, program: &Path, folder: Option<&Path>) -> (Self, Window) {
        let port = Port::reserve();
        let mut command = desktop.command("WebKitWebDriver");
        command.arg(format!("--port={}", port.number)).env("TAURI_WEBVIEW_AUTOMATION", "true");
        let driver = Group::start(command.stdout(Stdio::null()), Signal::KILL);
        until("WebKitWebDriver", async || TcpStream::connect(port.address()).await.ok()).await;

        let options = json!({ "binary": program, "args": Vec::from_iter(folder) });
        let capabilities = [("webkitgtk:browserOptions".to_owned(), options)].into_iter().collect();
        let mut builder = ClientBuilder::new(HttpConnector::new());
        let client = builder.capabilities(capabilities).connect(&port.url()).await.unwrap();
        let children = Command::new("pgrep").arg("--parent").arg(driver.id().to_string()).output();
        let pid = String::from_utf8(children.unwrap().stdout).unwrap().trim().parse().unwrap();
        let mut app = Self {
            client,
            known: Vec::new(),
            screen: desktop.screen.clone(),
            pid,
            _driver: driver,
            _port: port,
        };
        let window = app.next_window().await;
        (app, window)
    }

    /// Waits for a window that has not been seen before.
    pub async fn next_window(&mut self) -> Window {
        let handle = until("a new window", async || {
            let handles = self.client.windows().await.unwrap();
            handles.into_iter().find(|handle| !self.known.contains(handle))
        })
        .await;
        self.known.push(handle.clone());
        let window = Window { client: self.client.clone(), handle, screen: self.screen.clone() };
        window.until("the page", async || (window.count("main").await > 0).then_some(())).await;
        window.note_alerts().await;
        window
    }

    /// Presses "New window" in a window.
    pub async fn another_window(&mut self, opener: &Window) -> Window {
        opener.click("New window").await;
        self.next_window().await
    }

    /// Ends the app as logging out does.
    pub async fn quit(self) {
        signal(self.pid, Signal::TERM);
        self.ended().await;
    }

    pub async fn kill(self) {
        signal(self.pid, Signal::KILL);
        self.ended().await;
    }

    pub async fn ended(self) {
        until("the app to end", async || (!is_alive(self.pid)).then_some(())).await;
    }
}
