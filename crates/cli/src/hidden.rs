//! The modes in which either binary runs itself in the background.

use std::{ffi::OsString, path::PathBuf, process::ExitCode};

use shiponce_api::{Builds, Config, Server};
use shiponce_protocol::{Problem, Result, Via};
use shiponce_workspace::{
    SENDER_MODE, default_home,
    local::{self, SERVER_MODE, Seat},
};

use crate::{block_on, open_workspace, signals::stop_request, start_log_files};

const WATCHDOG_MODE: &str = "__watchdog";

/// Gives nothing if this process was not started in a hidden mode. Call it first.
pub fn run_hidden_mode() -> Option<ExitCode> {
    shiponce_workspace::allow_many_files();
    let done = match std::env::args_os().nth(1)?.to_str()? {
        WATCHDOG_MODE => shiponce_api::run_watchdog(),
        SERVER_MODE => {
            local::adopt_login_path();
            block_on(serve_locally()).inspect_err(|problem| local::tell_starter(Some(problem)))
        }
        SENDER_MODE => block_on(async {
            open_workspace(Via::Terminal, "sender")?.finish_presses().await?;
            Ok(ExitCode::SUCCESS)
        }),
        _ => return None,
    };
    Some(done.unwrap_or_else(|problem| {
        tracing::error!(%problem);
        ExitCode::FAILURE
    }))
}

pub fn watchdog() -> Result<(PathBuf, Vec<OsString>)> {
    Ok((std::env::current_exe().map_err(Problem::internal)?, vec![WATCHDOG_MODE.into()]))
}

async fn serve_locally() -> Result<ExitCode> {
    let home = default_home()?;
    start_log_files(&home, "server");
    let Seat { listener, token, data, lock: _running } = Seat::take(&home)?;
    listener.set_nonblocking(true).map_err(Problem::internal)?;
    let listener = listener.try_into().map_err(Problem::internal)?;
    let config =
        Config { builds: Builds::Host, local: true, ..Config::new(data, token, watchdog()?) };
    let server = Server::open(config, listener).await?;
    local::tell_starter(None);
    server.run(stop_request()).await;
    Ok(ExitCode::SUCCESS)
}
