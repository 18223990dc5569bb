//! Publishing to another host, through the project's own command.

use std::time::{Duration, SystemTime};

use shiponce_content::{Folder, Snapshot};
use shiponce_protocol::{Recipe, Release, Result, USUAL_OUTPUTS};
use shiponce_store::Served;

use super::{bench::Bench, failure::Stage, output};
use crate::{Work, scratch, work::refusal};

pub async fn publish(work: &Work, snapshot: &Snapshot, release: &Release) -> Result<Served> {
    let recipe = &snapshot.recipe;
    // With `rsync --delete`, an empty folder would wipe the other host.
    if recipe.build.is_none() {
        super::plain_site(work, snapshot).await?;
    }
    let mut bench = prepare(work, snapshot).await?;
    let mut files = None;
    if recipe.build.is_some() {
        let expected = released_folder(recipe, release);
        // A build need not have an output folder: the release may send the whole project.
        let written = super::build(&mut bench).await?.filter(|folder| !folder.is_empty());
        if let Some(folder) = expected.map(String::from).or(written) {
            let stored = output::store(&mut bench, &folder).await?;
            for left_out in &stored.left_out {
                remove_from(&bench, &folder, &left_out.path);
            }
            files = expected.map(|_| stored.root);
        }
    }
    run(bench, release, files).await
}

/// Releases again what an earlier deployment or a preview made.
pub async fn repeat(
    work: &Work,
    snapshot: &Snapshot,
    release: &Release,
    kept: &Served,
) -> Result<Served> {
    let recipe = &snapshot.recipe;
    let files = match *kept {
        Served::Files { root, .. } => Some(root),
        Served::Elsewhere { files, .. } => files,
        Served::Container { .. } | Served::Nothing => None,
    };
    let Some((files, folder)) = files.zip(released_folder(recipe, release)) else {
        if recipe.build.is_some() {
            work.note(
                "The recipe names no output folder, so that deployment's sources are built again",
            );
        }
        return publish(work, snapshot, release).await;
    };
    let mut bench = prepare(work, snapshot).await?;
    // The release tool is often one of the project's dependencies.
    bench.install().await?;
    bench.place(files, bench.inside(folder)?).await?;
    work.note(format!("{} in {folder}, kept from an earlier deployment", output::describe(files)));
    run(bench, release, Some(files)).await
}

/// `rsync` and its like skip a file of the same size and the same second as the one that they sent
/// last. So every file of a release is written in a later second than those of the one before.
async fn prepare<'a>(work: &'a Work, snapshot: &'a Snapshot) -> Result<Bench<'a>> {
    // Files get their times from a clock that lags by up to a tick.
    const NEXT_SECOND: Duration = Duration::from_millis(1020);
    let passed = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().subsec_nanos();
    tokio::time::sleep(NEXT_SECOND - Duration::from_nanos(passed.into())).await;
    Bench::prepare(work, snapshot).await
}

async fn run(mut bench: Bench<'_>, release: &Release, files: Option<Folder>) -> Result<Served> {
    bench.work.claim.begin_release().await.map_err(refusal)?;
    bench.run(Stage::Release, &release.command).await?;
    Ok(Served::Elsewhere { url: release.url.clone(), files })
}

/// What we would not serve, such as a secret file, does not go to the other host either.
fn remove_from(bench: &Bench<'_>, folder: &str, path: &str) {
    let (parent, name) = path.rsplit_once('/').unwrap_or(("", path));
    if let Ok(parent) = bench.inside(&format!("{folder}/{parent}"))
        && !name.is_empty()
    {
        scratch::remove(&parent.join(name));
    }
}

/// The folder that the release command sends, if the recipe or the command itself says so.
fn released_folder<'a>(recipe: &'a Recipe, release: &Release) -> Option<&'a str> {
    if let Some(folder) = &recipe.output {
        return Some(folder.as_str()).filter(|folder| !folder.is_empty());
    }
    let words =
        release.command.split([' ', '\t', '\n', '=', '"', '\'']).filter(|word| !word.is_empty());
    // A bare word may be a subcommand, as in `docker build`. It counts after a word that sends.
    words.clone().zip(words.skip(1)).find_map(|(before, argument)| {
        let name = argument.trim_start_matches("./").trim_end_matches(['/', '.', '*']);
        let is_path = name != argument || matches!(before, "deploy" | "sync" | "--dir" | "-d");
        USUAL_OUTPUTS.iter().copied().find(|usual| is_path && *usual == name)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn released_folder_is_read_from_the_command() {
        for (command, expected) in [
            ("npx wrangler pages deploy dist", Some("dist")),
            ("netlify deploy --prod --dir=build", Some("build")),
            ("rsync -a --delete ./_site/ web:public/", Some("_site")),
            ("docker build . && flyctl deploy", None),
        ] {
            let release = Release { command: command.into(), url: None };
            assert_eq!(released_folder(&Recipe::default(), &release), expected, "{command}");
        }
    }
}
