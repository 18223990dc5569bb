//! What a folder is, and how it becomes a site: detection, then settings, then `shiponce.toml`.

mod config;
mod node;
mod plain;
mod project;
mod python;
mod table;
mod variables;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use shiponce_protocol::{Build, Code, Container, Problem, Recipe, Result, Slug};
use ts_rs::TS;

pub use self::variables::is_public_variable;
pub(crate) use self::{config::CONFIG_FILE, plain::PLAIN_HTML, table::generated_folders};
use self::{config::Config, project::Project, table::Kind};
use crate::capture::project_root;

/// The project's settings. `shiponce.toml` wins over them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Overrides {
    /// An empty command means that nothing is built.
    pub build_command: Option<String>,
    pub output: Option<String>,
    pub spa: Option<bool>,
}

/// Which settings `shiponce.toml` decides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Fixed {
    pub build_command: bool,
    pub output: bool,
    pub spa: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Plan {
    pub recipe: Recipe,
    /// From `shiponce.toml`.
    pub slug: Option<Slug>,
    pub fixed: Fixed,
    /// The names in the production `.env` files that were not taken.
    pub private_variables: Vec<String>,
    /// Those files, relative to the project, the lowest priority first.
    pub env_files: Vec<PathBuf>,
}

pub fn plan(folder: &Path, overrides: &Overrides) -> Result<Plan> {
    let project = Project::open(project_root(folder)?)?;
    let config = Config::read(&project)?;
    let output = match (&config.output, &overrides.output) {
        (None, Some(typed)) => Some(config::output_path(typed).map_err(|(fault, hint)| {
            Problem::new(Code::InvalidRecipe, format!("In the project's settings, {fault}"), hint)
        })?),
        (output, _) => output.clone(),
    };
    let command = config.command.as_ref().or(overrides.build_command.as_ref());
    let choices = Choices {
        command: command.map(|command| command.trim()),
        output,
        is_released: config.release.is_some(),
    };

    let mut recipe = match config.container.clone().filter(|_| !choices.is_released) {
        Some(container) => in_container(&project, container)?,
        None => detect(&project, choices)?,
    };
    if let (Some(build), Some(image)) = (&mut recipe.build, &config.image) {
        build.image = Some(image.clone());
    }
    recipe.spa = config.spa.or(overrides.spa).unwrap_or(recipe.spa);
    recipe.release = config.release.clone();

    let is_static =
        recipe.build.is_none() && recipe.container.is_none() && recipe.release.is_none();
    let found = if is_static { Default::default() } else { variables::read(&project)? };
    recipe.public_variables = found.public;
    Ok(Plan {
        recipe,
        fixed: Fixed {
            build_command: config.command.is_some(),
            output: config.output.is_some(),
            spa: config.spa.is_some(),
        },
        slug: config.slug,
        private_variables: found.private,
        env_files: found.files,
    })
}

/// What the person has decided.
struct Choices<'a> {
    command: Option<&'a str>,
    output: Option<String>,
    is_released: bool,
}

fn detect(project: &Project, choices: Choices) -> Result<Recipe> {
    let Choices { command, output, is_released } = choices;
    if command == Some("") {
        return Ok(plain::recipe(project, output));
    }
    // A Dockerfile comes first, since serving an app's folder as files would show its code.
    if let (None, None, Some(dockerfile)) = (command, &output, project.dockerfile()) {
        if is_released {
            return Ok(Recipe { name: "Dockerfile".into(), ..Recipe::default() });
        }
        return in_container(project, Container { dockerfile, ..Container::default() });
    }
    let package = node::Package::read(project)?;
    let kind = Kind::detect(project, package.as_ref());
    match (command, kind) {
        (Some(command), _) => Ok(Recipe {
            name: "Build command".into(),
            build: Some(match (kind, &package) {
                (Some(kind), _) if kind.is_python() => python::build_with(project, command),
                (_, Some(package)) => package.build_with(project, command)?,
                _ => Build { command: command.into(), ..Build::default() },
            }),
            output: output.or_else(|| kind?.output(project, Some(command))),
            spa: kind.is_some_and(|kind| kind.is_spa(project, package.as_ref())),
            ..Recipe::default()
        }),
        (None, Some(kind)) => kind.recipe(project, package.as_ref(), output, is_released),
        (None, None) => {
            if output.is_none() && !is_released {
                plain::refuse_server(project, package.as_ref())?;
                plain::refuse_pageless(project)?;
            }
            Ok(plain::recipe(project, output))
        }
    }
}

fn in_container(project: &Project, mut container: Container) -> Result<Recipe> {
    if container.dockerfile.is_empty() {
        container.dockerfile = project.dockerfile().unwrap_or_else(|| "Dockerfile".into());
    }
    if !project.root.join(&container.dockerfile).is_file() {
        return Err(Problem::new(
            Code::InvalidRecipe,
            format!("{CONFIG_FILE} asks for a container, but there is no {}", container.dockerfile),
            "Add that file, or give its path as `dockerfile` under `[container]`",
        ));
    }
    Ok(Recipe { name: "Dockerfile".into(), container: Some(container), ..Recipe::default() })
}
