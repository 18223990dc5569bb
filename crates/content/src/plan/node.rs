//! Projects with a `package.json`: which manager installs what, and how the build is run.

use serde_json::Value;
use shiponce_protocol::{Build, Code, Install, Problem, Result, Tool};

use super::project::Project;
use crate::text;

const USUAL_NODE: &str = "22";

struct Manager {
    program: &'static str,
    lockfiles: &'static [&'static str],
    /// With a lockfile, and without. Build tools are development dependencies, so those are
    /// installed even when `NODE_ENV` is `production`.
    install: [&'static str; 2],
    /// Runs a program that a dependency brought.
    exec: &'static str,
    remedy: &'static str,
    /// `None` if it runs on Node.
    image: Option<&'static str>,
}

/// npm is last, since a stray `npm install` leaves its lockfile beside the real one.
const MANAGERS: &[Manager] = &[
    Manager {
        program: "pnpm",
        lockfiles: &["pnpm-lock.yaml"],
        install: ["pnpm install --frozen-lockfile --prod=false", "pnpm install --prod=false"],
        exec: "pnpm exec",
        remedy: "Install it with `npm install --global pnpm`",
        image: None,
    },
    Manager {
        program: "yarn",
        lockfiles: &["yarn.lock"],
        install: [
            "yarn install --frozen-lockfile --production=false",
            "yarn install --production=false",
        ],
        exec: "yarn run",
        remedy: "Install it with `npm install --global yarn`",
        image: None,
    },
    Manager {
        program: "bun",
        lockfiles: &["bun.lock", "bun.lockb"],
        install: ["bun install --frozen-lockfile", "bun install"],
        exec: "bun run",
        remedy: "Install Bun: https://bun.sh",
        image: Some("docker.io/oven/bun:1"),
    },
    Manager {
        program: "npm",
        lockfiles: &["npm-shrinkwrap.json", "package-lock.json"],
        install: [
            "npm ci --include=dev --no-audit --no-fund",
            "npm install --include=dev --no-audit --no-fund",
        ],
        exec: "npm exec --no --",
        remedy: "Install Node.js, which brings npm: https://nodejs.org",
        image: None,
    },
];

pub struct Package(Value);

impl Package {
    pub fn read(project: &Project) -> Result<Option<Self>> {
        let Some(bytes) = text::read(&project.root.join("package.json"))? else { return Ok(None) };
        serde_json::from_str(&text::decode(&bytes)).map(Self).map(Some).map_err(|error| {
            let message = format!("package.json is not valid JSON: {error}");
            Problem::new(Code::InvalidRecipe, message, "Mend that line, then publish again")
        })
    }

    fn script(&self, name: &str) -> Option<&str> {
        self.0["scripts"][name].as_str().filter(|script| !script.trim().is_empty())
    }

    pub fn build_script(&self) -> Option<&str> {
        self.script("build")
    }

    /// Whether the `build` script, or a script that it names, holds these words.
    pub fn runs(&self, words: &str) -> bool {
        let Some(build) = self.build_script() else { return false };
        let scripts = self.0["scripts"].as_object().into_iter().flatten();
        scripts
            .filter(|(name, _)| name.contains("build") || build.contains(*name))
            .any(|(_, script)| script.as_str().is_some_and(|script| script.contains(words)))
    }

    fn dependencies(&self) -> impl Iterator<Item = (&String, &Value)> {
        let groups = ["dependencies", "devDependencies", "optionalDependencies"];
        groups.into_iter().filter_map(|group| self.0[group].as_object()).flatten()
    }

    pub fn uses(&self, packages: &[&str]) -> bool {
        self.dependencies().any(|(name, _)| packages.contains(&name.as_str()))
    }

    /// The first of these that the project needs in order to run.
    pub fn runs_on<'a>(&self, packages: &[&'a str]) -> Option<&'a str> {
        packages.iter().copied().find(|name| !self.0["dependencies"][name].is_null())
    }

    fn manager(&self, project: &Project) -> &'static Manager {
        let declared = self.0["packageManager"].as_str().and_then(|name| name.split('@').next());
        let locked = || MANAGERS.iter().find(|m| m.lockfiles.iter().any(|file| project.has(file)));
        let declared = MANAGERS.iter().find(|manager| Some(manager.program) == declared);
        declared.or_else(locked).unwrap_or(&MANAGERS[MANAGERS.len() - 1])
    }

    /// Runs the `build` script or, if there is none, `program`.
    pub fn build(&self, project: &Project, program: &str) -> Result<Build> {
        let manager = self.manager(project);
        let command = match self.build_script() {
            Some(_) => format!("{} run build", manager.program),
            None => format!("{} {program}", manager.exec),
        };
        let mut build = self.build_with(project, &command)?;
        build.tools = vec![manager.tool()];
        Ok(build)
    }

    /// Installs the dependencies for `command`, unless it does so itself.
    pub fn build_with(&self, project: &Project, command: &str) -> Result<Build> {
        let manager = self.manager(project);
        let image = Some(manager.image.map_or_else(|| node_image(project), String::from));
        let mut build = Build { command: command.into(), image, ..Build::default() };
        let is_workspace = !self.0["workspaces"].is_null()
            || project.text("pnpm-workspace.yaml").is_some_and(|text| text.contains("packages:"));
        if installs(command) || self.dependencies().next().is_none() && !is_workspace {
            return Ok(build);
        }
        self.refuse_outer_dependencies(is_workspace)?;
        build.tools.push(manager.tool());

        let lockfile = manager.lockfiles.iter().find(|file| project.has(file));
        let is_new_yarn = manager.program == "yarn" && project.has(".yarnrc.yml");
        let install = if is_new_yarn {
            "yarn install"
        } else {
            manager.install[usize::from(lockfile.is_none())]
        };
        let has_local = self.dependencies().any(|(_, version)| local_path(version).is_some());
        if is_workspace || is_new_yarn || has_local {
            // What is installed lies in, or depends on, more than the one folder that is kept.
            build.command = format!("{install} && {command}");
            return Ok(build);
        }
        // Such a script may write outside the kept folder, so it runs even when nothing is installed.
        if self.script("postinstall").is_some() {
            build.command = format!("{} run postinstall && {command}", manager.program);
        }
        let patches =
            std::fs::read_dir(project.root.join("patches")).into_iter().flatten().flatten();
        let mut inputs: Vec<_> =
            patches.map(|patch| format!("patches/{}", patch.file_name().display())).collect();
        inputs.sort();
        let files = ["package.json", "pnpm-workspace.yaml", ".yarnrc"].iter().chain(lockfile);
        inputs.extend(files.filter(|file| project.has(file)).map(|&file| file.to_owned()));
        build.install =
            Some(Install { command: install.into(), inputs, folder: "node_modules".into() });
        Ok(build)
    }

    /// A snapshot holds one folder, so a part of a monorepo can't reach its neighbours.
    fn refuse_outer_dependencies(&self, is_workspace: bool) -> Result<()> {
        let is_outer = |version: &Value| match local_path(version) {
            Some(path) => text::inner_path(path).is_none(),
            None => {
                let version = version.as_str().unwrap_or_default();
                !is_workspace && ["workspace:", "catalog:"].iter().any(|s| version.starts_with(s))
            }
        };
        match self.dependencies().find(|(_, version)| is_outer(version)) {
            Some((name, _)) => Err(Problem::new(
                Code::InvalidRecipe,
                format!("The dependency {name:?} comes from outside this folder"),
                "Publish the folder that holds both, and set its build command and output folder",
            )),
            None => Ok(()),
        }
    }
}

impl Manager {
    fn tool(&self) -> Tool {
        Tool { program: self.program.into(), remedy: self.remedy.into() }
    }
}

fn node_image(project: &Project) -> String {
    let named = [".nvmrc", ".node-version"].iter().find_map(|file| {
        let text = project.settings(&[file])?.to_lowercase();
        let version =
            text.split_whitespace().next()?.trim_start_matches('v').trim_end_matches(".x");
        let is_number = version.split('.').all(|part| part.parse::<u16>().is_ok());
        match version.strip_prefix("lts/") {
            Some("*") => Some("lts".to_owned()),
            Some(name) if name.bytes().all(|byte| byte.is_ascii_lowercase()) => Some(name.into()),
            _ => is_number.then(|| version.into()),
        }
    });
    format!("docker.io/library/node:{}", named.as_deref().unwrap_or(USUAL_NODE))
}

fn local_path(version: &Value) -> Option<&str> {
    let version = version.as_str()?;
    let path = ["file:", "link:"].iter().find_map(|scheme| version.strip_prefix(scheme));
    path.or(version.starts_with('.').then_some(version))
}

fn installs(command: &str) -> bool {
    command.split(['&', ';', '\n']).any(|step| {
        match step.split_whitespace().take(2).collect::<Vec<_>>()[..] {
            ["yarn"] => true,
            [program, "ci" | "i" | "install"] => MANAGERS.iter().any(|m| m.program == program),
            _ => false,
        }
    })
}
