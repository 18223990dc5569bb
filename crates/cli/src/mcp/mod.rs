//! `shiponce mcp`: the workspace's tools for agents. Standard output carries only the protocol.

mod reach;
mod replies;
mod tools;
mod waiting;

use std::{collections::HashMap, path::PathBuf, process::ExitCode, sync::Arc};

use parking_lot::Mutex;
use rmcp::{ServiceExt, transport::stdio};
use shiponce_protocol::{DeploymentId, Problem, Result};
use shiponce_workspace::{Pressed, Workspace};

use self::reach::Reach;
use crate::signals::leave_request;

#[derive(Clone)]
struct Agent {
    workspace: Workspace,
    reach: Arc<Reach>,
    /// This agent's presses, oldest first.
    presses: Arc<Mutex<Vec<Pressed>>>,
    /// The press that each deployment was named for. Waiting for the one leads to the other's result.
    told: Arc<Mutex<HashMap<DeploymentId, Pressed>>>,
}

pub async fn run(workspace: Workspace, folders: Vec<PathBuf>) -> Result<ExitCode> {
    let reach = Arc::new(Reach::new(folders)?);
    workspace.attend();
    let agent = Agent { workspace, reach, presses: Arc::default(), told: Arc::default() };
    let serving = async {
        // A client that leaves before it has said hello is not a fault.
        if let Ok(service) = agent.serve(stdio()).await {
            service.waiting().await.map_err(Problem::internal)?;
        }
        Ok(ExitCode::SUCCESS)
    };
    tokio::select! {
        done = serving => done,
        () = leave_request() => Ok(ExitCode::SUCCESS),
    }
}
