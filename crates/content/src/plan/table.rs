//! The kinds of project that are built, in the order in which they are tried.

use shiponce_protocol::{Build, Code, Problem, Recipe, Result, Tool};

use super::{
    node::Package,
    project::{Project, Setting, setting},
    python,
};
use crate::text;

pub struct Kind {
    name: &'static str,
    /// One of these dependencies marks the kind.
    packages: &'static [&'static str],
    /// Its settings files. Unless it runs on Node, one of these marks the kind.
    files: &'static [&'static str],
    runtime: Runtime,
    /// What builds it, if `package.json` has no `build` script.
    command: &'static str,
    /// Where the site is written by default, and the setting and the flag that move it.
    output: Option<(&'static str, &'static str, &'static str)>,
    /// Caches that the tool leaves beside the sources.
    caches: &'static [&'static str],
}

#[derive(PartialEq)]
enum Runtime {
    Node,
    Hugo,
    Python,
}

const NEXT: &str = "Next.js static export";
const ASTRO: &str = "Astro";
const SVELTE_KIT: &str = "SvelteKit";
const VITE: &str = "Vite";
const SCRIPT: &str = "Build script";
const NODE: Kind = Kind {
    name: SCRIPT,
    packages: &[],
    files: &[],
    runtime: Runtime::Node,
    command: "",
    output: None,
    caches: &[],
};

/// Vite comes late, because many of the others are built on it.
const KINDS: &[Kind] = &[
    Kind {
        name: NEXT,
        packages: &["next"],
        files: &["next.config.*"],
        command: "next build",
        output: Some(("out", "distDir", "")),
        caches: &[".next"],
        ..NODE
    },
    Kind {
        name: ASTRO,
        packages: &["astro"],
        files: &["astro.config.*"],
        command: "astro build",
        output: Some(("dist", "outDir", "--outDir")),
        caches: &[".astro"],
        ..NODE
    },
    Kind {
        name: "Eleventy",
        packages: &["@11ty/eleventy"],
        files: &[".eleventy.*", "eleventy.config.*"],
        command: "eleventy",
        output: Some(("_site", "output", "--output")),
        ..NODE
    },
    Kind {
        name: SVELTE_KIT,
        packages: &["@sveltejs/kit"],
        files: &["svelte.config.*", "vite.config.*"],
        command: "vite build",
        output: Some(("build", "pages", "")),
        caches: &[".svelte-kit"],
        ..NODE
    },
    Kind {
        name: "Hugo",
        files: &[
            "hugo.toml",
            "hugo.yaml",
            "hugo.yml",
            "hugo.json",
            "config/_default/hugo.toml",
            "config/_default/hugo.yaml",
            "config/_default/config.toml",
            "config.toml",
            "config.yaml",
            "config.yml",
        ],
        runtime: Runtime::Hugo,
        command: "hugo",
        output: Some(("public", "publishDir", "--destination")),
        ..NODE
    },
    Kind {
        name: VITE,
        packages: &["vite"],
        files: &["vite.config.*"],
        command: "vite build",
        output: Some(("dist", "outDir", "--outDir")),
        ..NODE
    },
    Kind {
        name: "MkDocs",
        files: python::MKDOCS_FILES,
        runtime: Runtime::Python,
        command: "mkdocs build",
        output: Some(("site", "site_dir", "--site-dir")),
        ..NODE
    },
    NODE,
];

/// Packages that draw pages in the browser, for paths that no file has.
const ROUTERS: &[&str] = &[
    "react-router",
    "react-router-dom",
    "@tanstack/react-router",
    "wouter",
    "vue-router",
    "@angular/router",
    "@solidjs/router",
    "preact-router",
    "svelte-routing",
];

impl Kind {
    pub fn detect(project: &Project, package: Option<&Package>) -> Option<&'static Self> {
        KINDS.iter().find(|kind| kind.is_in(project, package))
    }

    fn is_in(&self, project: &Project, package: Option<&Package>) -> bool {
        let script = package.and_then(Package::build_script);
        match self.runtime {
            Runtime::Node if self.name == SCRIPT => script.is_some(),
            // Many projects have Vite only for their tests, or as a development server.
            Runtime::Node if self.name == VITE => {
                package.is_some_and(|package| package.uses(self.packages))
                    && script.is_none_or(|_| package.is_some_and(|p| p.runs("vite build")))
            }
            Runtime::Node => package.is_some_and(|package| package.uses(self.packages)),
            Runtime::Python => self.files.iter().any(|file| project.has(file)),
            Runtime::Hugo => {
                self.files.iter().any(|file| file.contains("hugo") && project.has(file))
                    || project.has("content")
                        && (project.settings(self.files))
                            .is_some_and(|text| text.to_lowercase().contains("baseurl"))
            }
        }
    }

    pub fn is_python(&self) -> bool {
        self.runtime == Runtime::Python
    }

    pub fn recipe(
        &self,
        project: &Project,
        package: Option<&Package>,
        output: Option<String>,
        is_released: bool,
    ) -> Result<Recipe> {
        if output.is_none() && !is_released {
            self.refuse_server(project, package)?;
        }
        let build = match (&self.runtime, package) {
            (Runtime::Node, Some(package)) => package.build(project, self.command)?,
            (Runtime::Python, _) => python::build_with(project, self.command),
            _ => self.hugo(project, package, is_released)?,
        };
        Ok(Recipe {
            name: self.name.into(),
            build: Some(build),
            output: output
                .or_else(|| self.output(project, package.and_then(Package::build_script))),
            spa: self.is_spa(project, package),
            ..Recipe::default()
        })
    }

    fn hugo(
        &self,
        project: &Project,
        package: Option<&Package>,
        is_released: bool,
    ) -> Result<Build> {
        // One deployment is served under several names: a preview's, the app's, a custom domain.
        let command = format!("{}{}", self.command, if is_released { "" } else { " --baseURL /" });
        let mut build = match package {
            Some(package) if package.runs("hugo") => package.build(project, "")?,
            Some(package) => package.build_with(project, &command)?,
            None => Build { command, ..Build::default() },
        };
        build.image = Some("docker.io/hugomods/hugo:exts".into());
        if !package.is_some_and(|package| package.uses(&["hugo-bin", "hugo-extended"])) {
            let remedy = "Install Hugo: https://gohugo.io/installation/".into();
            build.tools.push(Tool { program: "hugo".into(), remedy });
        }
        Ok(build)
    }

    /// `None` if only the build can tell.
    pub fn output(&self, project: &Project, command: Option<&str>) -> Option<String> {
        let (usual, key, flag) = self.output?;
        let settings = project.settings(self.files).unwrap_or_default();
        let words =
            command.unwrap_or_default().split([' ', '=', '"', '\'']).filter(|w| !w.is_empty());
        let path = match (words.skip_while(|word| *word != flag).nth(1), setting(&settings, key)) {
            (Some(path), _) | (_, Setting::Literal(path)) => path,
            (_, Setting::Absent) => usual,
            (_, Setting::Computed) => return None,
        };
        match setting(&settings, "root") {
            Setting::Literal(root) if self.name == VITE => {
                text::inner_path(&text::join(root, path))
            }
            Setting::Computed if self.name == VITE => None,
            _ => text::inner_path(path),
        }
    }

    pub fn is_spa(&self, project: &Project, package: Option<&Package>) -> bool {
        let has_router = package.is_some_and(|package| package.uses(ROUTERS));
        match self.name {
            // Vite's own servers fall back to the only page, so apps come to rely on it.
            VITE => {
                let settings = project.settings(self.files).unwrap_or_default();
                let pages = project.names.iter().filter(|name| name.ends_with(".html")).count();
                let has_more =
                    pages > 1 || settings.contains(".html") || project.has("public/404.html");
                setting(&settings, "appType") != Setting::Literal("mpa")
                    && (has_router || !has_more)
            }
            SVELTE_KIT => {
                let settings = project.settings(self.files).unwrap_or_default();
                setting(&settings, "fallback") == Setting::Literal("index.html")
            }
            SCRIPT => has_router,
            _ => false,
        }
    }

    fn refuse_server(&self, project: &Project, package: Option<&Package>) -> Result<()> {
        let settings = project.settings(self.files).unwrap_or_default();
        let says = |word: &str| {
            ['"', '\'', '`'].iter().any(|q| settings.contains(&format!("{q}{word}{q}")))
        };
        let remedy = match self.name {
            NEXT if !says("export") && !package.is_some_and(|p| p.runs("next export")) => {
                "Set `output: \"export\"` in next.config"
            }
            ASTRO if setting(&settings, "output") == Setting::Literal("server") => {
                "Set `output: \"static\"` in astro.config"
            }
            SVELTE_KIT if !package.is_some_and(|p| p.uses(&["@sveltejs/adapter-static"])) => {
                "Use `@sveltejs/adapter-static`"
            }
            _ => return Ok(()),
        };
        let name = self.name.split(' ').next().unwrap_or_default();
        Err(Problem::new(
            Code::InvalidRecipe,
            format!("This {name} project builds a server, not a folder of pages"),
            format!("{remedy} to publish it as pages, or add a Dockerfile to run the server"),
        ))
    }
}

/// What a build of this recipe makes anew. An old copy would bring deleted pages back.
pub fn generated_folders(recipe: &Recipe) -> Vec<String> {
    let kind = KINDS.iter().find(|kind| kind.name == recipe.name);
    let Some(Kind { output: Some((usual, ..)), caches, .. }) = kind else { return Vec::new() };
    let output = recipe.output.clone().unwrap_or_else(|| (*usual).into());
    caches.iter().map(|&cache| cache.to_owned()).chain([output]).collect()
}
