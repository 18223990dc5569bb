//! `shiponce domain`.

use clap::Subcommand;
use serde_json::json;
use shiponce_protocol::{Domain, Result};

use super::Terminal;

#[derive(Subcommand)]
pub enum DomainCommand {
    /// Serve the app at this domain too, and say which DNS record it needs
    Add { name: String },
    /// List the domains, and check the DNS of each
    List,
    /// Stop serving the app at this domain
    Remove { name: String },
}

impl Terminal<'_> {
    pub(super) async fn domain(self, command: DomainCommand) -> Result<()> {
        let project = self.current().await?.id;
        match command {
            DomainCommand::Add { name } => {
                let domain = self.workspace.add_domain(project, &name).await?;
                self.printer.result(&domain, describe(&domain));
            }
            DomainCommand::List => {
                let domains = self.workspace.domains(project).await?;
                if domains.is_empty() {
                    self.printer
                        .note("This app has no domain. Add one with `shiponce domain add NAME`");
                }
                let text: String = domains.iter().map(describe).collect();
                self.printer.result(&json!({ "domains": domains }), text);
            }
            DomainCommand::Remove { name } => {
                self.workspace.remove_domain(project, &name).await?;
                self.printer.note(format_args!("Removed {name}. Remove its DNS record too"));
                self.printer.result(&json!({ "removed": name }), "");
            }
        }
        Ok(())
    }
}

fn describe(domain: &Domain) -> String {
    format!("{}\n  {}\n", domain.url, domain.advice)
}
