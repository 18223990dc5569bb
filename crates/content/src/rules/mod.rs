//! Which files of a folder belong in its snapshot. The first of these that speaks decides:
//!
//! 1. Secrets stay out.
//! 2. What the recipe needs by name goes in: the served folder, a lockfile, the Dockerfile.
//! 3. `.shiponceignore`, which can also bring back what the rest leave out.
//! 4. `.dockerignore`, the defaults and `.gitignore`.

mod docker;
mod patterns;

use std::path::Path;

use shiponce_protocol::{Recipe, Result};

use self::{docker::Dockerignore, patterns::Patterns};
use crate::{
    DATA_MARKER, Dockerfile, Reason, plan,
    secrets::{self, extension, is_among},
    text,
};

const CLUTTER: &[&str] = &[".DS_Store", "Thumbs.db", "desktop.ini", "__MACOSX", "__pycache__"];
const SERVER_CODE: &[&str] = &["php", "phtml"];

/// Folders that site generators copy into their output.
const COPIED: &[&str] = &["public", "static"];

#[derive(Default)]
pub struct Rules {
    /// Whether these are a project's files, and not what a build made.
    is_project: bool,
    /// The folder that is served as it is. Nothing else is needed then.
    served: Option<String>,
    /// Whether the served folder is published whole, whatever git says.
    is_chosen: bool,
    /// The folders whose files reach visitors as they are. The empty path is the whole project.
    shown: Vec<String>,
    needed: Vec<String>,
    generated: Vec<String>,
    docker: Option<Dockerignore>,
    root: Scope,
}

/// What applies inside one folder.
#[derive(Clone, Default)]
pub struct Scope {
    git: Patterns,
    own: Patterns,
    reach: Reach,
    /// Whether a `node_modules` here was installed, and not written by a bundler.
    has_packages: bool,
}

/// How much of a folder is taken.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Reach {
    #[default]
    Sources,
    /// Even what git ignores.
    Whole,
    /// Only what is asked for by name. The rest is left out for this reason, or without mention.
    Passing(Option<Reason>),
}

pub enum Verdict {
    Take(Reach),
    Leave(Reason),
    /// It lies outside the served folder, so nobody expects it.
    Skip,
}

impl Reach {
    pub fn is_passing(self) -> bool {
        matches!(self, Self::Passing(_))
    }
}

impl Scope {
    pub fn below(&self, reach: Reach) -> Self {
        Self { reach, ..self.clone() }
    }
}

impl Rules {
    pub fn for_project(root: &Path, recipe: &Recipe) -> Result<Self> {
        let mut rules = Self { is_project: true, ..Self::default() };
        let output = recipe.output.clone().unwrap_or_default();
        rules.shown = match (&recipe.container, &recipe.build) {
            (None, None) => vec![output.clone()],
            _ => COPIED.iter().map(|it| it.to_string()).chain(recipe.output.clone()).collect(),
        };
        if let Some(container) = &recipe.container {
            rules.docker = Dockerignore::read(root, &container.dockerfile)?;
            if rules.docker.is_none() {
                let bytes = text::read(&root.join(&container.dockerfile))?.unwrap_or_default();
                rules.needed = Dockerfile::parse(&bytes).copied_paths();
            }
            rules.needed.push(container.dockerfile.clone());
        } else if let Some(build) = &recipe.build {
            rules.needed.extend(build.install.iter().flat_map(|install| install.inputs.clone()));
            rules.generated = plan::generated_folders(recipe);
        } else if recipe.release.is_some() {
            rules.needed.push(output);
        } else {
            if !output.is_empty() {
                rules.root.reach = Reach::Passing(None);
                rules.is_chosen = recipe.name != plan::PLAIN_HTML;
            }
            rules.served = Some(output);
        }
        for path in rules.needed.iter_mut().chain(&mut rules.served).chain(&mut rules.shown) {
            *path = text::composed(path.as_str().into()).into_owned();
        }
        if rules.docker.is_none() {
            rules.root.git = Patterns::of_repository(root, rules.front_page())?;
        }
        Ok(rules)
    }

    /// `is_in_place` if the build wrote among its sources, and so beside its dependencies.
    pub fn for_output(is_in_place: bool) -> Self {
        let reach = if is_in_place { Reach::Sources } else { Reach::Whole };
        Self { root: Scope { reach, ..Scope::default() }, ..Self::default() }
    }

    pub fn is_served(&self) -> bool {
        self.served.is_some()
    }

    pub fn root_scope(&self) -> Scope {
        self.root.clone()
    }

    /// A rule of git that hides this says that the site is generated, not that it is private.
    fn front_page(&self) -> Option<&'static str> {
        (self.served.as_deref() == Some("")).then_some("index.html")
    }

    /// Reads a folder's own rules, or says why the folder is left out.
    pub fn enter(
        &self,
        mut scope: Scope,
        place: &Path,
        path: &str,
        holds: &dyn Fn(&str) -> bool,
    ) -> Result<Result<Scope, Reason>> {
        if holds(DATA_MARKER) {
            return Ok(Err(Reason::DataFolder));
        }
        if scope.reach == Reach::Sources && !path.is_empty() && holds("pyvenv.cfg") {
            return Ok(Err(Reason::Dependencies));
        }
        scope.has_packages = path.is_empty() || holds("package.json");
        if !self.is_project {
            return Ok(Ok(scope));
        }
        let path = text::composed(path.into());
        if holds(patterns::OWN_FILE) {
            scope.own.add_own(place, &path)?;
        }
        if holds(".gitignore") && scope.reach != Reach::Whole && self.docker.is_none() {
            scope.git.add_git(place, &path, self.front_page().filter(|_| path.is_empty()))?;
        }
        if !path.is_empty()
            && self.served.as_deref() == Some(&path)
            && scope.git.ignores(&text::join(&path, "index.html"), false) == Some(true)
        {
            scope.reach = Reach::Whole;
        }
        Ok(Ok(scope))
    }

    pub fn judge(&self, scope: &Scope, folder: &str, name: &str, is_folder: bool) -> Verdict {
        let is_outside = scope.reach == Reach::Passing(None);
        let as_file = || secrets::by_file_name(name).filter(|_| !is_folder);
        if let Some(reason) = secrets::by_name(name).or_else(as_file) {
            let is_on_the_way = || {
                let path = text::join(folder, name);
                self.served.as_ref().is_some_and(|served| *served == path || lies_in(served, &path))
            };
            return if is_outside && !is_on_the_way() {
                Verdict::Skip
            } else {
                Verdict::Leave(reason)
            };
        }
        let needs_path =
            is_folder || !(scope.git.is_empty() && scope.own.is_empty() && self.needed.is_empty());
        let path =
            if needs_path { text::composed(text::join(folder, name).into()) } else { "".into() };
        if is_folder && self.served.as_deref() == Some(&path) {
            let is_whole = self.is_chosen || scope.git.ignores(&path, true) == Some(true);
            return Verdict::Take(if is_whole { Reach::Whole } else { Reach::Sources });
        }
        if self.needed.iter().any(|needed| *needed == path) {
            return Verdict::Take(Reach::Whole);
        }
        let usual = || {
            self.by_default(scope, folder, &path, name, is_folder).or_else(|| {
                (!is_folder && self.shows(folder) && secrets::looks_private(name))
                    .then_some(Reason::LooksPrivate)
            })
        };
        let reason = match scope.own.ignores(&path, is_folder) {
            _ if is_outside => None,
            Some(true) => Some(Reason::Shiponceignore),
            Some(false) if usual().is_some() => return Verdict::Take(Reach::Whole),
            _ => match usual() {
                None if scope.reach == Reach::Whole => return Verdict::Take(Reach::Whole),
                None => return Verdict::Take(Reach::Sources),
                reason => reason,
            },
        };
        if is_folder && self.asks_for_something_in(scope, &path, reason) {
            return Verdict::Take(Reach::Passing(reason));
        }
        reason.map_or(Verdict::Skip, Verdict::Leave)
    }

    fn by_default(
        &self,
        scope: &Scope,
        folder: &str,
        path: &str,
        name: &str,
        is_folder: bool,
    ) -> Option<Reason> {
        let by_docker = self.docker.as_ref().and_then(|docker| docker.ignores(path));
        let are_sources = scope.reach == Reach::Sources;
        Some(match scope.reach {
            Reach::Passing(Some(reason)) if reason != Reason::Dockerignore => reason,
            _ if by_docker == Some(true) => Reason::Dockerignore,
            _ if name.eq_ignore_ascii_case(plan::CONFIG_FILE) && !self.is_source(folder) => {
                Reason::Settings
            }
            _ if name == patterns::OWN_FILE => Reason::Settings,
            _ if is_among(name, CLUTTER) || is_editors_copy(name) => Reason::Clutter,
            _ if self.is_served() && name.starts_with('.') && name != ".well-known" => {
                Reason::Hidden
            }
            _ if self.is_served() && !is_folder && is_among(extension(name), SERVER_CODE) => {
                Reason::ServerCode
            }
            _ if !are_sources || by_docker == Some(false) => return None,
            _ if name == "node_modules" && scope.has_packages => Reason::Dependencies,
            _ if is_folder && self.generated.iter().any(|made| made == path) => Reason::Generated,
            _ if scope.git.ignores(path, is_folder) == Some(true) => Reason::Gitignore,
            _ => return None,
        })
    }

    fn shows(&self, folder: &str) -> bool {
        let folder = text::composed(folder.into());
        self.shown.iter().any(|it| it.is_empty() || *it == folder || lies_in(&folder, it))
    }

    /// Whether a folder below the root is only read by a command, and never served.
    fn is_source(&self, folder: &str) -> bool {
        self.is_project && !self.is_served() && !folder.is_empty()
    }

    fn asks_for_something_in(&self, scope: &Scope, folder: &str, reason: Option<Reason>) -> bool {
        self.needed.iter().chain(&self.served).any(|path| lies_in(path, folder))
            || reason.is_some() && scope.own.names_something_in(folder)
            || reason == Some(Reason::Dockerignore)
                && self.docker.as_ref().is_some_and(|docker| docker.may_bring_back_from(folder))
    }
}

fn is_editors_copy(name: &str) -> bool {
    name.ends_with('~') && name.contains('.') || name.starts_with('.') && name.ends_with(".swp")
}

fn lies_in(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

/// Whether a path lies in a folder that changes often, and is not worth watching.
pub fn is_unwatched(relative: &Path) -> bool {
    relative.iter().map(|part| part.to_string_lossy()).any(|part| {
        is_among(&part, &["node_modules", ".venv", "__pycache__"])
            || secrets::by_name(&part) == Some(Reason::VersionControl)
    })
}
