//! The command line's grammar and help.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::{
    commands::{DomainCommand, TokenCommand},
    serve::{ServeOptions, backup::BackupOptions},
};

/// Publish a folder once, however many windows, terminals and agents press.
#[derive(Parser)]
#[command(
    name = "shiponce",
    version,
    after_help = "\
Commands act on the project that holds the current folder.

Examples:
  shiponce publish            Publish this folder, and print its link
  shiponce status             Say what is live, running or queued
  shiponce rollback           Go back to the deployment before"
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON value on standard output
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Workspace(WorkspaceCommand),
    /// Serve agents over standard input and output
    #[command(after_help = "Example:\n  shiponce mcp ~/sites")]
    Mcp {
        /// The agent acts only on these folders and those below them [default: the current folder]
        #[arg(value_name = "DIR")]
        folders: Vec<PathBuf>,
    },
    /// Run a server for a team
    #[command(
        after_help = "Example:\n  shiponce serve --listen 127.0.0.1:4820 --data /var/lib/shiponce --domain example.com"
    )]
    Serve(Box<ServeOptions>),
    /// Copy a server's database, content and volumes into a new folder, while it runs
    #[command(
        after_help = "Example:\n  shiponce backup /srv/backups/monday --data /var/lib/shiponce"
    )]
    Backup(BackupOptions),
    /// Fill an empty server from a backup
    #[command(
        after_help = "Example:\n  shiponce restore /srv/backups/monday --data /var/lib/shiponce"
    )]
    Restore(BackupOptions),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  shiponce completions fish > ~/.config/fish/completions/shiponce.fish"
    )]
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
pub enum WorkspaceCommand {
    /// Publish a folder, follow its build and print its link
    #[command(after_help = "\
Exit codes: 0 when it is live or superseded, 75 when it is queued or waiting, 1 when it failed.

Examples:
  shiponce publish                     The project that holds this folder
  shiponce publish site --slug blog    A new app named blog
  shiponce publish --app blog --json   An app that exists, as from CI")]
    Publish(Publish),
    /// Send every queued press, and wait for the results
    #[command(
        after_help = "Exit codes: 0 when all went live, 75 when something is still queued, and otherwise 1.\n\nExample:\n  shiponce sync"
    )]
    Sync,
    /// Say what is live, running or queued
    #[command(after_help = "Example:\n  shiponce status --json")]
    Status,
    /// List the kept deployments
    #[command(after_help = "Example:\n  shiponce history")]
    History,
    /// Print a build's log, or what a container app prints
    #[command(
        after_help = "Examples:\n  shiponce logs --follow\n  shiponce logs 12 | grep -i warning"
    )]
    Logs {
        /// A number or ID from the history [default: the newest]
        deployment: Option<String>,
        /// Go on until the build ends
        #[arg(long, short)]
        follow: bool,
        /// The running app's output, in place of the build's
        #[arg(long, conflicts_with = "deployment")]
        app_logs: bool,
    },
    /// Stop the running build, for everyone who follows it
    #[command(after_help = "Example:\n  shiponce cancel")]
    Cancel,
    /// Drop the press that is queued or waiting
    #[command(after_help = "Example:\n  shiponce discard")]
    Discard,
    /// Make an earlier deployment live again
    #[command(after_help = "Examples:\n  shiponce rollback\n  shiponce rollback 12")]
    Rollback {
        /// A number or ID from the history [default: the one before what is live]
        deployment: Option<String>,
    },
    /// Make a preview live
    #[command(after_help = "Example:\n  shiponce promote 13")]
    Promote {
        /// A number or ID from the history
        deployment: String,
    },
    /// Make this folder publish to an app that exists
    #[command(after_help = "Example:\n  shiponce link blog")]
    Link {
        slug: String,
        /// The app's server
        #[arg(long, value_name = "URL")]
        server: Option<String>,
    },
    /// Change the link name. The old link stops working
    #[command(after_help = "Example:\n  shiponce rename journal")]
    Rename { slug: String },
    /// Take the app off its link. Its history and volumes stay
    #[command(after_help = "Example:\n  shiponce unpublish && shiponce rollback")]
    Unpublish,
    /// Open the link in a browser
    #[command(after_help = "Example:\n  shiponce open")]
    Open,
    /// Manage the variables that builds and apps get
    #[command(
        subcommand,
        after_help = "Examples:\n  shiponce env set API_URL=https://api.example.com\n  shiponce env import .env.production"
    )]
    Env(Env),
    /// Manage the app's own domains
    #[command(subcommand, after_help = "Example:\n  shiponce domain add www.example.com")]
    Domain(DomainCommand),
    /// Manage who may use a server
    #[command(after_help = "Example:\n  shiponce token create ci --scope publish --app blog")]
    Token(TokenCommand),
    /// Keep a token for a server. New projects then publish there
    #[command(
        after_help = "The token is read from SHIPONCE_TOKEN, or else from standard input.\n\nExample:\n  shiponce login https://ship.example.com < token.txt"
    )]
    Login { url: String },
    /// Forget a server's token
    #[command(after_help = "Example:\n  shiponce logout")]
    Logout {
        /// [default: the newest login]
        url: Option<String>,
    },
    /// Manage the server on this computer
    #[command(subcommand, after_help = "Example:\n  shiponce local stop")]
    Local(Local),
}

#[derive(Args)]
pub struct Publish {
    /// [default: the project that holds the current folder, or else that folder]
    pub dir: Option<PathBuf>,
    /// The link name of a new app
    #[arg(long, value_name = "NAME", conflicts_with = "app")]
    pub slug: Option<String>,
    /// Publish to the app that has this link name
    #[arg(long, value_name = "SLUG")]
    pub app: Option<String>,
    /// Move the project to this server, or to `local`
    #[arg(long, value_name = "URL")]
    pub server: Option<String>,
    /// Rebuild what is already live, and replace what others published since
    #[arg(long)]
    pub force: bool,
    /// Publish at an unguessable link, and leave what is live alone
    #[arg(long)]
    pub preview: bool,
    /// Return once the server has the press
    #[arg(long)]
    pub detach: bool,
    /// List what would be sent, and change nothing
    #[arg(long, conflicts_with = "detach")]
    pub dry_run: bool,
}

#[derive(Subcommand)]
pub enum Env {
    /// Set variables. They apply from the next publish
    Set {
        #[arg(value_name = "KEY=VALUE", required = true)]
        pairs: Vec<String>,
        /// Previews get them too
        #[arg(long)]
        previews: bool,
    },
    /// Set all the variables of a .env file
    Import {
        file: PathBuf,
        /// Previews get them too
        #[arg(long)]
        previews: bool,
    },
    /// List the names. Values can't be read back
    List,
    /// Remove variables
    Unset {
        #[arg(value_name = "KEY", required = true)]
        names: Vec<String>,
    },
}

#[derive(Subcommand)]
pub enum Local {
    /// Start it, so that local links work
    Start,
    /// Stop it, once its builds have had a minute to end
    Stop,
    /// Say whether it runs
    Status,
}
