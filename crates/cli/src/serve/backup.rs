//! `shiponce backup` and `shiponce restore`, which run on the server's own machine.

use std::{path::PathBuf, process::ExitCode};

use clap::Args;
use serde_json::json;
use shiponce_protocol::Result;

use super::{make_data_folder, options::Places};
use crate::printer::Printer;

#[derive(Args)]
pub struct BackupOptions {
    /// The backup's folder
    #[arg(value_name = "BACKUP")]
    folder: PathBuf,
    #[command(flatten)]
    places: Places,
}

pub async fn back_up(options: BackupOptions, printer: &Printer) -> Result<ExitCode> {
    shiponce_api::back_up(&options.places.config()?, &options.folder).await?;
    printer.note("The backup is whole. It holds the key to the variables, so keep it private");
    let folder = options.folder.display().to_string();
    printer.result(&json!({ "backup": folder }), format_args!("{folder}\n"));
    Ok(ExitCode::SUCCESS)
}

pub async fn restore(options: BackupOptions, printer: &Printer) -> Result<ExitCode> {
    let config = options.places.config()?;
    make_data_folder(&config.data)?;
    let left = shiponce_api::restore(&config, &options.folder).await?;
    for volume in &left {
        printer
            .note(format_args!("The engine still has the volume {volume}, which is left as it is"));
    }
    printer.note("Restored. Start the server with the same --data, --database and --storage");
    printer.result(&json!({ "volumes_left": left }), "");
    Ok(ExitCode::SUCCESS)
}
