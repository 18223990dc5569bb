//! `shiponce serve`: a server for a team.

pub mod backup;
mod options;

use std::{io::stderr, path::Path, process::ExitCode};

use shiponce_api::Server;
use shiponce_protocol::{Code, Problem, Result, random_secret};
use shiponce_workspace::{create_private_folder, write_private};
use tokio::net::TcpListener;
use tracing_subscriber::{fmt::layer, layer::SubscriberExt, util::SubscriberInitExt};

pub use self::options::ServeOptions;
use self::options::filled;
use crate::{logging, printer::Printer, signals::stop_request};

pub async fn run(options: ServeOptions, printer: &Printer) -> Result<ExitCode> {
    let (listen, json_logs) = (options.listen, options.json_logs);
    let mut config = options.config()?;
    make_data_folder(&config.data)?;
    let files = logging::log_files(&config.data.join("logs"), "server");
    tracing_subscriber::registry()
        .with(logging::filter())
        .with(
            (!json_logs)
                .then(|| layer().with_ansi(false).log_internal_errors(false).with_writer(stderr)),
        )
        .with(json_logs.then(|| layer().json().log_internal_errors(false).with_writer(stderr)))
        .with(files.map(|files| layer().json().log_internal_errors(false).with_writer(files)))
        .init();

    let listener = TcpListener::bind(listen).await.map_err(|error| {
        let hint = "Stop what is using that address, or choose another with --listen";
        Problem::new(Code::Io, format!("Can't listen on {listen}: {error}"), hint)
    })?;
    let url = format!("http://{}", listener.local_addr().map_err(Problem::internal)?);
    config.admin_token = admin_token(&config.data)?;
    let server = Server::open(config, listener).await?;
    printer.result(&serde_json::json!({ "url": url }), format_args!("Listening on {url}\n"));
    server.run(stop_request()).await;
    Ok(ExitCode::SUCCESS)
}

fn make_data_folder(data: &Path) -> Result<()> {
    create_private_folder(data)
        .map_err(|error| Problem::io(format!("use {}", data.display()), &error))
}

fn admin_token(data: &Path) -> Result<String> {
    if let Some(token) = filled(std::env::var("SHIPONCE_ADMIN_TOKEN").ok()) {
        return Ok(token);
    }
    let file = data.join("admin-token");
    tracing::info!("The admin token is in {}", file.display());
    if let Some(token) = filled(std::fs::read_to_string(&file).ok()) {
        return Ok(token);
    }
    let token = random_secret();
    write_private(&file, format!("{token}\n").as_bytes()).map(|()| token)
}
