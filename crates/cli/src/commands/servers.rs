//! Logging in and out, and the local server.

use std::io::IsTerminal;

use serde_json::json;
use shiponce_protocol::{Code, Problem, Result};

use super::Terminal;
use crate::arguments::Local;

impl Terminal<'_> {
    pub(super) async fn login(self, url: &str) -> Result<()> {
        shiponce_workspace::check_address(url)?;
        let token = match std::env::var("SHIPONCE_TOKEN") {
            Ok(token) if !token.trim().is_empty() => Ok(token),
            _ if std::io::stdin().is_terminal() => {
                self.printer.aside("Token (not shown): ");
                console::Term::stderr().read_secure_line()
            }
            _ => std::io::read_to_string(std::io::stdin()),
        };
        let token = token.map_err(|error| Problem::io("read the token", &error))?;
        let server = self.workspace.login(url, &token).await?;
        self.printer.note(format_args!("Logged in to {server}. New projects publish there"));
        self.printer.result(&json!({ "server": server }), "");
        Ok(())
    }

    pub(super) fn logout(self, url: Option<String>) -> Result<()> {
        let known = self.workspace.servers()?.into_iter().filter_map(|server| server.url);
        for server in url.map_or_else(|| known.collect(), |url| vec![url]) {
            if self.workspace.logout(&server)? {
                self.printer
                    .note(format_args!("Logged out of {server}. Its projects stay with it"));
                self.printer.result(&json!({ "server": server }), "");
                return Ok(());
            }
        }
        let hint = "Give the address as it was given to `shiponce login`, if there was a login";
        Err(Problem::new(Code::NotFound, "There is no login to forget", hint))
    }

    pub(super) async fn local(self, command: Local) -> Result<()> {
        let running = match command {
            Local::Start => Some(self.workspace.start_local().await?),
            Local::Stop => {
                if self.workspace.stop_local().await? {
                    self.printer.note("Stopped. Its links work again when it is next started");
                }
                None
            }
            Local::Status => self.workspace.local_status().await?,
        };
        match running {
            Some(it) => self.printer.result(
                &json!({ "running": true, "url": it.url, "version": it.version, "pid": it.pid }),
                format_args!("The local server is running at {}\n", it.url),
            ),
            None => self
                .printer
                .result(&json!({ "running": false }), "The local server is not running\n"),
        }
        Ok(())
    }
}
