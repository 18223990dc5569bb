//! WebKit's own small browser, on a screen of its own.

use std::process::Command;

use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};
use shiponce_tests::{PATIENCE, Port, Running, until};
use tempfile::TempDir;

pub struct Browser {
    client: Client,
    // The browser ends with its screen.
    _processes: [Running; 2],
    _home: TempDir,
}

impl Browser {
    pub async fn open(url: &str) -> Self {
        let mut screen = Command::new("Xvfb");
        screen.args(["-displayfd", "1", "-nolisten", "tcp"]);
        let screen = Running::start(screen);
        screen.says("\n").await;
        let display = until("a screen", async || screen.so_far().stdout.trim().parse::<u32>().ok());
        let (port, home) = (Port::reserve(), TempDir::new().unwrap());
        let mut driver = Command::new("WebKitWebDriver");
        driver.arg(format!("--port={}", port.number)).env_clear().env("HOME", home.path());
        driver.env("DISPLAY", format!(":{}", display.await)).env("NO_AT_BRIDGE", "1");
        driver.env("DBUS_SESSION_BUS_ADDRESS", "disabled:");
        let driver = Running::start(driver);
        until("the driver", async || std::net::TcpStream::connect(port.address()).ok()).await;
        let options = json!({ "webkitgtk:browserOptions": { "args": ["--automation"] } });
        let client = ClientBuilder::new(HttpConnector::new())
            .capabilities(options.as_object().unwrap().clone())
            .connect(&port.url())
            .await
            .unwrap();
        client.goto(url).await.unwrap();
        Self { client, _processes: [driver, screen], _home: home }
    }

    pub async fn click(&self, selector: &str) {
        let element = self.client.wait().at_most(PATIENCE).for_element(Locator::Css(selector));
        element.await.unwrap().click().await.unwrap();
    }

    /// Waits for a script's expression to be true.
    pub async fn finds(&self, expression: &str) {
        let script = format!("return Boolean({expression})");
        let ask = async || self.client.execute(&script, Vec::new()).await.ok();
        until(expression, async || ask().await.filter(|answer| *answer == Value::Bool(true))).await;
    }

    pub async fn close(self) {
        self.client.close().await.unwrap();
    }
}
