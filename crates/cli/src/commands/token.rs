//! `shiponce token`.

use clap::{Args, Subcommand, ValueEnum};
use serde_json::json;
use shiponce_protocol::{App, AppId, Result, Scope, Slug, Token};

use super::{Terminal, local_time};

#[derive(Args)]
pub struct TokenCommand {
    #[command(subcommand)]
    action: Action,
    /// [default: the server that new projects publish to]
    #[arg(long, value_name = "URL", global = true)]
    server: Option<String>,
}

#[derive(Subcommand)]
enum Action {
    /// Make a token, and print its secret this once
    Create {
        /// Others see it as who pressed
        name: String,
        #[arg(long, value_enum, default_value = "publish")]
        scope: ScopeName,
        /// Only for the app with this link name. May be repeated [default: all apps]
        #[arg(long = "app", value_name = "SLUG")]
        apps: Vec<String>,
    },
    /// List the tokens
    List,
    /// Stop a token from working, at once
    Revoke { name: String },
}

#[derive(Clone, Copy, ValueEnum)]
enum ScopeName {
    /// See apps, their history and their logs
    Read,
    /// Also change what is live, and set variables
    Publish,
    /// Also manage domains and, if it is for all apps, tokens
    Admin,
}

impl Terminal<'_> {
    pub(super) async fn token(self, TokenCommand { action, server }: TokenCommand) -> Result<()> {
        let (Self { workspace, printer }, server) = (self, server.as_deref());
        match action {
            Action::Create { name, scope, apps } => {
                let apps = apps.iter().map(|slug| slug.parse()).collect::<Result<Vec<Slug>>>()?;
                let scope = match scope {
                    ScopeName::Read => Scope::Read,
                    ScopeName::Publish => Scope::Publish,
                    ScopeName::Admin => Scope::Admin,
                };
                let made = workspace.create_token(server, name, scope, &apps).await?;
                printer.note(format_args!(
                    "Made {:?}. Its secret is not shown again",
                    made.token.name
                ));
                printer.result(&made, format_args!("{}\n", made.secret));
            }
            Action::List => {
                let (tokens, apps) = workspace.tokens(server).await?;
                if tokens.is_empty() {
                    printer.note("The server has only its first token");
                }
                let width = tokens.iter().map(|it| it.name.chars().count()).max().unwrap_or(0);
                let text: String = tokens.iter().map(|token| row(token, &apps, width)).collect();
                printer.result(&json!({ "tokens": tokens }), text);
            }
            Action::Revoke { name } => {
                workspace.revoke_token(server, &name).await?;
                printer.note(format_args!("Revoked {name:?}"));
                printer.result(&json!({ "revoked": name }), "");
            }
        }
        Ok(())
    }
}

fn row(token: &Token, apps: &[App], width: usize) -> String {
    let slug = |id: &AppId| apps.iter().find(|app| app.id == *id).map(|app| app.slug.as_str());
    let slugs = token.apps.as_ref().map(|ids| ids.iter().filter_map(slug).collect::<Vec<_>>());
    let reach = slugs.map_or("all apps".into(), |slugs| slugs.join(", "));
    format!("{:width$}  {:7}  {}  {reach}\n", token.name, token.scope, local_time(token.created_at))
}
