//! Folders that are served as they are.

use shiponce_protocol::{Code, Problem, Recipe, Result};

use super::{CONFIG_FILE, node::Package, project::Project};
use crate::{
    secrets::{extension, is_among},
    text,
};

pub const PLAIN_HTML: &str = "Plain HTML";

/// Where a site lies in a project that has no page at its top.
const SITE_FOLDERS: &[&str] =
    &["dist", "build", "out", "_site", "public", "public_html", "site", "www", "htdocs"];
const SERVER_PACKAGES: &[&str] =
    &["express", "fastify", "koa", "hono", "@nestjs/core", "@hapi/hapi"];
const PROGRAM_FILES: &[&str] = &[
    "package.json",
    "requirements.txt",
    "pyproject.toml",
    "manage.py",
    "Gemfile",
    "go.mod",
    "Cargo.toml",
    "composer.json",
    "index.php",
    "pom.xml",
];

pub fn recipe(project: &Project, chosen: Option<String>) -> Recipe {
    let is_chosen = chosen.as_ref().is_some_and(|path| !path.is_empty());
    let output = chosen.or_else(|| site_folder(project)).unwrap_or_default();
    Recipe {
        name: if is_chosen { "Chosen folder" } else { PLAIN_HTML }.into(),
        spa: is_single_page(project, &output),
        output: Some(output),
        ..Recipe::default()
    }
}

fn site_folder(project: &Project) -> Option<String> {
    if project.names.iter().any(|name| is_among(extension(name), &["html", "htm"])) {
        return Some(String::new());
    }
    let has_page = |folder: &&&str| project.has(&format!("{folder}/index.html"));
    SITE_FOLDERS.iter().find(has_page).map(|&folder| folder.into())
}

/// Serving a program's folder would show its code, and run none of it.
pub fn refuse_server(project: &Project, package: Option<&Package>) -> Result<()> {
    let message = if let Some(server) = package.and_then(|p| p.runs_on(SERVER_PACKAGES)) {
        format!("This project is a server (it uses {server}), and has no Dockerfile")
    } else if let Some(file) = PROGRAM_FILES.iter().find(|file| project.has(file))
        && site_folder(project).is_none()
    {
        format!("This project has a {file}, but no index.html, `build` script or Dockerfile")
    } else {
        return Ok(());
    };
    Err(Problem::new(
        Code::InvalidRecipe,
        message,
        "Add a Dockerfile to run it. For a site, set a build command or the output folder, in the \
         project's settings or under `[build]` in shiponce.toml (`output = \".\"` serves every file)",
    ))
}

/// A home folder, or one of many projects, would be served whole behind a link that answers 404.
pub fn refuse_pageless(project: &Project) -> Result<()> {
    let is_empty = project.names.iter().all(|name| name.starts_with('.') || name == CONFIG_FILE);
    if is_empty || site_folder(project).is_some() || project.has("_redirects") {
        return Ok(());
    }
    Err(Problem::new(
        Code::InvalidRecipe,
        format!("{} has no page at its top", project.root.display()),
        "Choose the site's own folder, or add an index.html. To serve all its files as they are, \
         set the output folder to \".\", in the project's settings or under `[build]` in shiponce.toml",
    ))
}

/// Whether the folder's only page is an empty shell that a script fills.
fn is_single_page(project: &Project, output: &str) -> bool {
    let Some(page) = project.text(&text::join(output, "index.html")) else { return false };
    let page: String = page.chars().filter(|c| !c.is_whitespace() && !"\"'".contains(*c)).collect();
    let mounts = ["<divid=root></div>", "<divid=app></div>", "<app-root></app-root>"];
    page.contains("<script")
        && mounts.iter().any(|mount| page.contains(mount))
        && std::fs::read_dir(project.root.join(output)).is_ok_and(|entries| {
            let names = entries.flatten().map(|entry| entry.file_name());
            names.filter(|name| name.as_encoded_bytes().ends_with(b".html")).count() == 1
        })
}
