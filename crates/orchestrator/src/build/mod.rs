//! Following a recipe, from a snapshot to something that can be served.

mod bench;
mod dependencies;
pub mod environment;
mod failure;
mod image;
mod isolated;
mod listing;
mod output;
mod release;

use async_trait::async_trait;
use shiponce_content::{Folder, Node, Snapshot, Source};
use shiponce_protocol::{Problem, Recipe, Result, Target};
use shiponce_store::Served;

use self::{bench::Bench, failure::Stage};
use crate::{Builder, Work, runtime};

pub struct RecipeBuilder;

#[async_trait]
impl Builder for RecipeBuilder {
    async fn build(&self, work: &Work) -> Result<Served> {
        let snapshot = snapshot_of(work).await?;
        let recipe = &snapshot.recipe;
        if let Some(release) = &recipe.release
            && work.target() == Target::Live
        {
            introduce(work, recipe);
            return release::publish(work, &snapshot, release).await;
        }
        if let Some(container) = &recipe.container {
            introduce(work, recipe);
            let served = image::build(work, &snapshot, container).await?;
            return runtime::launch(work, &served).await.map(|()| served);
        }
        let root = if recipe.build.is_some() {
            introduce(work, recipe);
            let mut bench = Bench::prepare(work, &snapshot).await?;
            let folder = build(&mut bench).await?.ok_or_else(output::none_written)?;
            output::store(&mut bench, &folder).await?.root
        } else {
            plain_site(work, &snapshot).await?
        };
        let notes = match work.shared.config.check_site {
            Some(check) => check(&work.content(), root).await?,
            None => Vec::new(),
        };
        // With nothing awaited from here on, a static site's whole log is one write.
        if recipe.build.is_none() {
            introduce(work, recipe);
        }
        work.step("Publish");
        if recipe.release.is_some() {
            work.note("A preview is served from here. The release command is not run");
        }
        notes.iter().for_each(|note| work.note(note));
        work.note(output::describe(root));
        Ok(Served::Files { root, spa: recipe.spa })
    }
}

/// A rollback or a promotion.
pub async fn bring_back(work: &Work) -> Result<Served> {
    let kept = work.job().restores.clone();
    let mut kept = kept.ok_or_else(|| Problem::internal("there is nothing to bring back"))?;
    let snapshot = snapshot_of(work).await?;
    if let Some(release) = &snapshot.recipe.release {
        return release::repeat(work, &snapshot, release, &kept).await;
    }
    if let (Served::Container { image, .. }, Some(container)) = (&kept, &snapshot.recipe.container)
    {
        if work.shared.runtime.engine().await?.0.image(image).await?.is_none() {
            work.note("That deployment's image is no longer on the engine, so it is built again");
            kept = image::build(work, &snapshot, container).await?;
        }
        return runtime::launch(work, &kept).await.map(|()| kept);
    }
    work.step("Publish");
    if let Served::Files { root, .. } = kept {
        work.note(format!("{}, kept from an earlier deployment", output::describe(root)));
    }
    Ok(kept)
}

async fn snapshot_of(work: &Work) -> Result<Snapshot> {
    let id = work.job().snapshot.ok_or_else(|| Problem::internal("the job has no snapshot"))?;
    work.content().snapshot(id).await
}

fn introduce(work: &Work, recipe: &Recipe) {
    if !recipe.name.is_empty() {
        work.note(format!("Detected: {}", recipe.name));
    }
}

/// The folder of the snapshot that is the site, when nothing is built.
async fn plain_site(work: &Work, snapshot: &Snapshot) -> Result<Folder> {
    let path = snapshot.recipe.output.as_deref().unwrap_or_default();
    match shiponce_content::find(&work.content(), snapshot.root, path).await? {
        Some(Node::Folder(root)) if root.totals.files > 0 => Ok(root),
        _ => Err(output::empty(path)),
    }
}

/// Installs and builds. Returns the output folder, if the recipe names it or the build wrote one.
async fn build(bench: &mut Bench<'_>) -> Result<Option<String>> {
    let recipe = bench.recipe;
    let Some(build) = &recipe.build else { return Ok(recipe.output.clone()) };
    let before = output::Candidates::survey(bench).await?;
    bench.install().await?;
    bench.run(Stage::Build, &build.command).await?;
    match &recipe.output {
        Some(folder) => Ok(Some(folder.clone())),
        None => Ok(output::Candidates::survey(bench).await?.first_written_since(&before)),
    }
}
