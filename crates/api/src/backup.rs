//! A backup is a folder: a SQLite store, whatever the server's own database is, and the volumes.

use std::{fs, path::Path};

use shiponce_orchestrator::{export_containers, import_containers};
use shiponce_protocol::{Code, Problem, Result};
use shiponce_store::{Store, make_private_folder};

use crate::Config;

const CONTAINERS: &str = "containers";
/// Written last, so that a backup which was cut short is never taken for a whole one.
const SEAL: &str = "backup-complete";

/// The server may be running.
pub async fn back_up(config: &Config, to: &Path) -> Result<()> {
    if fs::read_dir(to).is_ok_and(|mut entries| entries.next().is_some()) {
        let message = format!("{} is not empty", to.display());
        return Err(Problem::new(Code::InvalidRequest, message, "Give each backup a new folder"));
    }
    let source = Store::open_beside_server(config.storing()).await?;
    make_private_folder(to)?;
    source.copy_into(Store::open(shiponce_store::Config::new(to)).await?).await?;
    export_containers(&source, &config.watchdog, &to.join(CONTAINERS)).await?;
    let sealed = fs::File::create(to.join(SEAL)).and_then(|seal| seal.sync_all());
    sealed.map_err(|error| Problem::io(format_args!("write to {}", to.display()), &error))
}

/// Fills an empty server that is not running. Returns the volumes that the engine still had, which
/// are left as they are.
pub async fn restore(config: &Config, from: &Path) -> Result<Vec<String>> {
    if !from.join(SEAL).exists() {
        let message = format!("{} is not a whole backup", from.display());
        let hint = "Name a folder that `shiponce backup` has finished writing";
        return Err(Problem::new(Code::InvalidRequest, message, hint));
    }
    let source = Store::open_beside_server(shiponce_store::Config::new(from)).await?;
    let target = Store::open(config.storing()).await?;
    target.require_empty().await?;
    // The rows go last: until they are in, a restore that fails can be run again.
    let left = import_containers(&from.join(CONTAINERS)).await?;
    source.copy_into(target).await.map(|()| left)
}
