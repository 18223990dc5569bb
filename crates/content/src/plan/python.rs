//! MkDocs, in a virtual environment of the project's own.

use shiponce_protocol::{Build, Install, Tool};

use super::project::Project;
use crate::platform::{PYTHON, VENV_PYTHON};

pub const MKDOCS_FILES: &[&str] = &["mkdocs.yml", "mkdocs.yaml"];

const REQUIREMENTS: &[&str] =
    &["docs/requirements.txt", "requirements-docs.txt", "requirements.txt"];

/// What `mkdocs.yml` may mention, and the package that brings it.
const EXTRAS: &[(&str, &str)] = &[
    ("name: material", "mkdocs-material"),
    ("theme: material", "mkdocs-material"),
    ("pymdownx.", "pymdown-extensions"),
    ("- minify", "mkdocs-minify-plugin"),
    ("- redirects", "mkdocs-redirects"),
    ("- glightbox", "mkdocs-glightbox"),
];

pub fn build_with(project: &Project, command: &str) -> Build {
    let mut build = Build {
        command: command.into(),
        install: None,
        tools: vec![Tool {
            program: PYTHON.into(),
            remedy: "Install Python 3 with its `venv` module: https://www.python.org".into(),
        }],
        image: Some("docker.io/library/python:3.13".into()),
    };
    if !command.starts_with("mkdocs ") {
        build.tools.clear();
        return build;
    }
    let names_mkdocs =
        |file: &&&str| project.text(file).is_some_and(|text| text.contains("mkdocs"));
    let requirements = REQUIREMENTS.iter().find(names_mkdocs);
    let packages = match requirements {
        Some(file) => format!("mkdocs -r {file}"),
        None => {
            let settings =
                project.settings(MKDOCS_FILES).unwrap_or_default().replace(['"', '\''], "");
            let extras = EXTRAS.iter().filter(|(sign, _)| settings.contains(sign));
            extras.fold("\"mkdocs<2\"".to_owned(), |all, (_, package)| format!("{all} {package}"))
        }
    };
    // With no list to go by, the themes and plug-ins that the machine has are the best guess.
    let shared = if requirements.is_some() { "" } else { " --system-site-packages" };
    // Through `python -m`, because the environment's scripts name the place where it was made.
    build.command = format!("{VENV_PYTHON} -m {command}");
    build.install = Some(Install {
        command: format!(
            "{PYTHON} -m venv{shared} .venv && {VENV_PYTHON} -m pip install \
             --disable-pip-version-check {packages}"
        ),
        inputs: requirements.iter().map(|&&file| file.into()).collect(),
        folder: ".venv".into(),
    });
    build
}
