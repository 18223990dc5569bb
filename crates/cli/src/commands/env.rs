//! `shiponce env`.

use serde_json::json;
use shiponce_protocol::{Code, Problem, Result, VariablesRequest};

use super::Terminal;
use crate::arguments::Env;

impl Terminal<'_> {
    pub(super) async fn env(self, command: Env) -> Result<()> {
        let (project, verb, names) = match command {
            Env::List => {
                let variables = self.current().await?.variables;
                if variables.is_empty() {
                    self.printer.note("This project has no variable");
                }
                let lines = variables.iter().map(|it| {
                    format!("{}{}\n", it.name, if it.previews { "  (previews too)" } else { "" })
                });
                self.printer.result(&json!({ "variables": variables }), lines.collect::<String>());
                return Ok(());
            }
            Env::Set { pairs, previews } => {
                let set = pairs.iter().enumerate().map(split).collect::<Result<_>>()?;
                let (request, project) = (
                    VariablesRequest { set, previews, ..Default::default() },
                    self.workspace.act_on(self.project_or_new()?)?,
                );
                let names = request.set.keys().cloned().collect();
                self.workspace.set_variables(project, request).await?;
                (project, "Set", names)
            }
            Env::Import { file, previews } => {
                let project = self.workspace.act_on(self.project_or_new()?)?;
                (project, "Set", self.workspace.import_variables(project, &file, previews).await?)
            }
            Env::Unset { names } => {
                let view = self.current().await?;
                if let Some(name) =
                    names.iter().find(|name| view.variables.iter().all(|it| it.name != **name))
                {
                    let message = format!("This project has no variable {name:?}");
                    return Err(Problem::new(
                        Code::NotFound,
                        message,
                        "`shiponce env list` has the names",
                    ));
                }
                let request = VariablesRequest { unset: names.clone(), ..Default::default() };
                self.workspace.set_variables(view.id, request).await?;
                (view.id, "Removed", names)
            }
        };
        match names.as_slice() {
            [] => self.printer.note("The file holds no variable"),
            names => self
                .printer
                .note(format_args!("{verb} {}. Publish to apply the change", names.join(", "))),
        }
        self.printer
            .result(&json!({ "variables": self.workspace.project(project)?.variables }), "");
        Ok(())
    }
}

/// The argument is not repeated in the error: it may be a secret that lost its name.
fn split((index, pair): (usize, &String)) -> Result<(String, String)> {
    let (name, value) = pair.split_once('=').ok_or_else(|| {
        let message = format!("Argument {} has no `=`", index + 1);
        Problem::new(
            Code::InvalidRequest,
            message,
            "Write KEY=VALUE, in quotes if the value has spaces",
        )
    })?;
    Ok((name.trim().into(), value.into()))
}
