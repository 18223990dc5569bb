//! `shiponce serve`: a server for a team.

use std::{
    net::SocketAddr,
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use clap::{Args, ValueEnum};
use shiponce_api::{Builds, Config, Server};
use shiponce_protocol::{Code, PressId, Problem, Result};
use shiponce_workspace::{create_private_folder, write_private};
use tokio::net::TcpListener;
use tracing_subscriber::{fmt::layer, layer::SubscriberExt, util::SubscriberInitExt};

use crate::{hidden::watchdog, logging, printer::Printer, signals::stop_request};

#[derive(Args)]
pub struct ServeOptions {
    /// The address for both the API and the apps
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:4820")]
    listen: SocketAddr,
    /// The folder for the server's data
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// Apps are at SLUG.DOMAIN
    #[arg(long, default_value = "localhost")]
    domain: String,
    /// Where build commands run. `host` gives them all the rights of the server's user
    #[arg(long, value_enum, default_value = "container")]
    builds: BuildPlace,
    /// How often a running build renews its claim
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = humantime::parse_duration)]
    heartbeat: Duration,
    /// How long a claim may be silent before it is taken over
    #[arg(long, value_name = "TIME", default_value = "5m", value_parser = humantime::parse_duration)]
    dead_after: Duration,
    /// How long builds may go on after SIGTERM
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = humantime::parse_duration)]
    grace: Duration,
}

#[derive(Clone, Copy, ValueEnum)]
enum BuildPlace {
    Container,
    Host,
}

pub async fn run(options: ServeOptions, printer: &Printer) -> Result<ExitCode> {
    let ServeOptions { listen, data, domain, builds, heartbeat, dead_after, grace } = options;
    if heartbeat.is_zero() || dead_after < heartbeat * 2 {
        let message = "With these times, a healthy build could lose its claim";
        return Err(Problem::new(
            Code::InvalidRequest,
            message,
            "Make --dead-after at least twice --heartbeat",
        ));
    }
    let cannot_use = |error| Problem::io(format!("use {}", data.display()), &error);
    create_private_folder(&data).map_err(cannot_use)?;
    let data = std::path::absolute(&data).map_err(cannot_use)?;
    let files = logging::log_files(&data.join("logs"), "server");
    tracing_subscriber::registry()
        .with(logging::filter())
        .with(layer().with_ansi(false).log_internal_errors(false).with_writer(std::io::stderr))
        .with(files.map(|files| layer().json().log_internal_errors(false).with_writer(files)))
        .init();

    let listener = TcpListener::bind(listen).await.map_err(|error| {
        let hint = "Stop what is using that address, or choose another with --listen";
        Problem::new(Code::Io, format!("Can't listen on {listen}: {error}"), hint)
    })?;
    let url = format!("http://{}", listener.local_addr().map_err(Problem::internal)?);
    let token = admin_token(&data, printer)?;
    let builds = match builds {
        BuildPlace::Container => Builds::Container,
        BuildPlace::Host => Builds::Host,
    };
    let config = Config {
        domain,
        builds,
        heartbeat,
        dead_after,
        grace,
        ..Config::new(data, token, watchdog()?)
    };
    let server = Server::open(config, listener).await?;
    printer.result(&serde_json::json!({ "url": url }), format_args!("Listening on {url}\n"));
    server.run(stop_request()).await;
    Ok(ExitCode::SUCCESS)
}

fn admin_token(data: &Path, printer: &Printer) -> Result<String> {
    let file = data.join("admin-token");
    let filled = |token: String| Some(token.trim().to_owned()).filter(|token| !token.is_empty());
    if let Some(token) = std::env::var("SHIPONCE_ADMIN_TOKEN").ok().and_then(filled) {
        return Ok(token);
    }
    printer.note(format_args!("The admin token is in {}", file.display()));
    if let Some(token) = std::fs::read_to_string(&file).ok().and_then(filled) {
        return Ok(token);
    }
    let token = format!("{}{}", PressId::random().0.simple(), PressId::random().0.simple());
    write_private(&file, format!("{token}\n").as_bytes()).map(|()| token)
}
