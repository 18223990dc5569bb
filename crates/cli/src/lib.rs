//! The command line, `serve` and the agent interface: thin fronts on the workspace and the API.

mod arguments;
mod commands;
mod hidden;
mod logging;
mod mcp;
mod printer;
mod serve;
mod signals;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use shiponce_protocol::{Code, Problem, Result, Via};
use shiponce_workspace::{Options, Workspace, default_home};
use tokio::runtime::{Builder, Runtime};

use crate::{
    arguments::{Arguments, Command},
    printer::Printer,
};
pub use crate::{hidden::run_hidden_mode, logging::start_log_files};

pub fn run_command_line() -> ExitCode {
    let Arguments { command, json } = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) => return refuse_usage(&error),
    };
    let printer = Printer::new(json);
    let done = match command {
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "shiponce", &mut script);
            let script = String::from_utf8_lossy(&script);
            printer.result(&serde_json::json!({ "script": script }), &script);
            Ok(ExitCode::SUCCESS)
        }
        Command::Serve(options) => block_on(serve::run(*options, &printer)),
        Command::Backup(options) => block_on(serve::backup::back_up(options, &printer)),
        Command::Restore(options) => block_on(serve::backup::restore(options, &printer)),
        Command::Mcp { folders } => {
            in_workspace(Via::Agent, "agent", async |workspace| mcp::run(workspace, folders).await)
        }
        Command::Workspace(command) => in_workspace(Via::Terminal, "terminal", async |workspace| {
            commands::run(&workspace, command, &printer).await
        }),
    };
    done.and_then(|code| printer.written().map(|()| code))
        .unwrap_or_else(|problem| printer.fail(&problem))
}

fn refuse_usage(error: &clap::Error) -> ExitCode {
    let text = error.to_string();
    // Help and the version also arrive as errors.
    let Some(text) = text.strip_prefix("error: ") else { error.exit() };
    let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with("For more"));
    let message = lines.collect::<Vec<_>>().join("\n");
    let hint = "Add `--help` to see the options and examples";
    let json = std::env::args_os().any(|argument| argument == "--json");
    Printer::new(json).fail(&Problem::new(Code::InvalidRequest, message, hint));
    ExitCode::from(2)
}

fn in_workspace(
    via: Via,
    log_name: &str,
    work: impl AsyncFnOnce(Workspace) -> Result<ExitCode>,
) -> Result<ExitCode> {
    block_on(async {
        let workspace = open_workspace(via, log_name)?;
        let done = work(workspace.clone()).await;
        workspace.leave();
        done
    })
}

fn open_workspace(via: Via, log_name: &str) -> Result<Workspace> {
    let home = default_home()?;
    start_log_files(&home, log_name);
    Workspace::open(Options { home, via })
}

fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime: Runtime =
        Builder::new_multi_thread().enable_all().build().map_err(Problem::internal)?;
    let done = runtime.block_on(work);
    // A thread that waits for input, or for a name to resolve, must not keep the process.
    runtime.shutdown_background();
    done
}
