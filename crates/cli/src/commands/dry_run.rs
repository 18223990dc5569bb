//! `publish --dry-run`.

use std::{fmt::Write, path::Path};

use shiponce_protocol::Result;
use shiponce_workspace::{ChangeKind, Inspection};

use super::Terminal;
use crate::{
    arguments::Publish,
    printer::{BOLD, size},
};

impl Terminal<'_> {
    pub(super) async fn dry_run(self, options: Publish) -> Result<()> {
        let here = Path::new(".");
        let folder = match (&options.dir, self.workspace.project_holding(here)?) {
            (Some(folder), _) => folder.clone(),
            (None, Some(project)) => self.workspace.project(project)?.folder.into(),
            (None, None) => here.into(),
        };
        let inspection = self.workspace.inspect_folder(&folder, &options.destination()?).await?;
        self.printer.result(&inspection, describe(&inspection).unwrap_or_default());
        Ok(())
    }
}

fn describe(inspection: &Inspection) -> Result<String, std::fmt::Error> {
    let Inspection { plan, files, bytes, changes, upload_bytes, left_out, private, .. } =
        inspection;
    let mut text = format!("{BOLD}Recipe{BOLD:#}    {}\n", plan.recipe.name);
    if let Some(build) = &plan.recipe.build {
        writeln!(text, "{BOLD}Build{BOLD:#}     {}", build.command)?;
    }
    if let Some(release) = &plan.recipe.release {
        writeln!(text, "{BOLD}Release{BOLD:#}   {}", release.command)?;
    }
    let noun = if *files == 1 { "file" } else { "files" };
    writeln!(text, "{BOLD}Snapshot{BOLD:#}  {files} {noun}, {}", size(*bytes))?;
    writeln!(text, "{BOLD}Upload{BOLD:#}    at most {}", size(*upload_bytes))?;
    match changes.as_deref() {
        None => text += "\nThe server can't be asked what is live, so the changes are not known\n",
        Some([]) => text += "\nNo file differs from what is live\n",
        Some(changes) => {
            text += "\n";
            for change in changes {
                let kind = match change.kind {
                    ChangeKind::Added => "added",
                    ChangeKind::Changed => "changed",
                    ChangeKind::Removed => "removed",
                };
                writeln!(text, "{kind:9} {}", on_one_line(&change.path))?;
            }
        }
    }
    for out in left_out {
        writeln!(text, "left out  {}: {}", on_one_line(&out.path), out.reason)?;
    }
    for path in private {
        writeln!(text, "{BOLD}private?{BOLD:#}  {} would be sent", on_one_line(path))?;
    }
    Ok(text)
}

fn on_one_line(path: &str) -> String {
    path.replace('\n', "\\n").replace('\x1b', "\\e")
}
