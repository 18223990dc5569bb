//! `shiponce.toml`. Every refusal gives the line.

use serde::Deserialize;
use shiponce_protocol::{Code, Container, Problem, Release, Result, Slug};
use toml::Spanned;

use super::project::Project;
use crate::text;

pub const CONFIG_FILE: &str = "shiponce.toml";

/// What is wrong, and what to do.
type Fault = (String, String);
type Typed = Option<Spanned<String>>;

#[derive(Default)]
pub struct Config {
    pub slug: Option<Slug>,
    pub command: Option<String>,
    pub output: Option<String>,
    pub image: Option<String>,
    pub spa: Option<bool>,
    /// Its `dockerfile` is empty if none is named.
    pub container: Option<Container>,
    pub release: Option<Release>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    slug: Typed,
    build: BuildTable,
    serve: ServeTable,
    container: Option<ContainerTable>,
    release: Option<ReleaseTable>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a `[build]` section")]
struct BuildTable {
    command: Typed,
    output: Typed,
    image: Typed,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a `[serve]` section")]
struct ServeTable {
    spa: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a `[container]` section")]
struct ContainerTable {
    dockerfile: Typed,
    port: Option<Spanned<i64>>,
    health: Typed,
    #[serde(default)]
    volumes: Vec<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a `[release]` section")]
struct ReleaseTable {
    command: Spanned<String>,
    url: Typed,
}

struct Source<'a> {
    name: &'a str,
    text: &'a str,
}

impl Config {
    pub fn read(project: &Project) -> Result<Self> {
        let Some(name) = project.spelling(CONFIG_FILE) else { return Ok(Self::default()) };
        let bytes = text::read(&project.root.join(name))?.unwrap_or_default();
        Source { name, text: &text::decode_exactly(&bytes, name, Code::InvalidRecipe)? }.parse()
    }
}

impl Source<'_> {
    fn parse(&self) -> Result<Config> {
        let file: File = toml::from_str(self.text).map_err(|error| self.explain(&error))?;
        let slug = |typed: &str| typed.parse().map_err(|p: Problem| (p.message, p.hint));
        let container = file.container.map(|table| self.container(table)).transpose()?;
        let release = file.release.map(|table| {
            let command =
                self.check(&table.command, |typed| filled(&command(typed)?, "command"))?;
            Ok::<_, Problem>(Release { command, url: self.optional(table.url, address)? })
        });
        Ok(Config {
            slug: self.optional(file.slug, slug)?,
            command: self.optional(file.build.command, command)?,
            output: self.optional(file.build.output, output_path)?,
            image: self.optional(file.build.image, |image| filled(image, "image"))?,
            spa: file.serve.spa,
            container,
            release: release.transpose()?,
        })
    }

    fn container(&self, table: ContainerTable) -> Result<Container> {
        let port = table.port.map(|port| {
            u16::try_from(*port.get_ref()).ok().filter(|&port| port > 0).ok_or_else(|| {
                let hint = "Give the port that the app listens on, from 1 to 65535";
                self.refusal(port.span().start, (format!("{port} is not a port"), hint.into()))
            })
        });
        let mut volumes = Vec::new();
        for typed in &table.volumes {
            let path = self.check(typed, volume)?;
            if !volumes.contains(&path) {
                volumes.push(path);
            }
        }
        let dockerfile = |typed: &str| inner_path(typed, "Dockerfile", "docker/Dockerfile");
        Ok(Container {
            dockerfile: self.optional(table.dockerfile, dockerfile)?.unwrap_or_default(),
            port: port.transpose()?,
            health: self.optional(table.health, health)?,
            volumes,
        })
    }

    fn check<T>(
        &self,
        typed: &Spanned<String>,
        read: impl Fn(&str) -> Result<T, Fault>,
    ) -> Result<T> {
        read(typed.get_ref().trim()).map_err(|fault| self.refusal(typed.span().start, fault))
    }

    fn optional<T>(
        &self,
        typed: Typed,
        read: impl Fn(&str) -> Result<T, Fault>,
    ) -> Result<Option<T>> {
        typed.map(|typed| self.check(&typed, read)).transpose()
    }

    fn line_at(&self, offset: usize) -> usize {
        self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
    }

    fn refusal(&self, offset: usize, (fault, hint): Fault) -> Problem {
        let message = format!("{}, line {}: {fault}", self.name, self.line_at(offset) + 1);
        Problem::new(Code::InvalidRecipe, message, hint)
    }

    fn explain(&self, error: &toml::de::Error) -> Problem {
        let offset = error.span().map_or(0, |span| span.start);
        let line = self.text.lines().nth(self.line_at(offset)).unwrap_or_default();
        let message = error.message().trim().replace(" field ", " key ").replace("i64", "a number");
        let fault = match message.split_once(", expected ") {
            Some((fault, keys)) if fault.starts_with("unknown key") => {
                (fault.into(), format!("Keys are in lower case. Here, use {keys}"))
            }
            _ if line.contains(['“', '”', '‘', '’']) => {
                ("the quotes are curly".into(), "Use straight quotes: \"text\"".into())
            }
            _ if line.contains(is_special_space) => special_space(),
            _ if line.trim_start().starts_with("```") => {
                ("this is a Markdown fence".into(), "Remove the lines that start with ```".into())
            }
            _ if line.contains('\\') => {
                (message, "Write `/` in paths, or use single quotes".into())
            }
            _ => (
                message,
                "Write `key = \"text\"`. Numbers, `true` and `false` take no quotes".into(),
            ),
        };
        self.refusal(offset, fault)
    }
}

fn is_special_space(c: char) -> bool {
    c.is_whitespace() && !c.is_ascii()
}

fn special_space() -> Fault {
    let fault = "there is a special space, such as a no-break space";
    (fault.into(), "Type the line again, with plain spaces".into())
}

/// Outside quotes, a shell would take a special space for part of a word.
fn command(typed: &str) -> Result<String, Fault> {
    let mut unquoted = typed.split(['"', '\'']).step_by(2);
    if unquoted.any(|part| part.contains(is_special_space)) {
        return Err(special_space());
    }
    Ok(typed.into())
}

pub fn output_path(typed: &str) -> Result<String, Fault> {
    inner_path(typed, "output folder", "dist")
}

fn inner_path(typed: &str, what: &str, example: &str) -> Result<String, Fault> {
    // In double quotes, TOML reads the `\b` of `web\build` as a backspace.
    if typed.trim().contains(char::is_control) {
        let fault = format!("the {what} {typed:?} holds a control character");
        return Err((fault, "Write `/` between the parts of a path".into()));
    }
    text::inner_path(typed).ok_or_else(|| {
        let hint = format!("Give its path from the project's folder, such as \"{example}\"");
        (format!("the {what} {typed:?} is not inside the project"), hint)
    })
}

fn filled(typed: &str, key: &str) -> Result<String, Fault> {
    if typed.is_empty() {
        return Err((format!("`{key}` is empty"), "Fill it in, or remove it".into()));
    }
    Ok(typed.into())
}

fn address(typed: &str) -> Result<String, Fault> {
    match typed.split_once("://") {
        Some((scheme, rest))
            if crate::secrets::is_among(scheme, &["http", "https"])
                && !rest.is_empty()
                && !rest.contains(char::is_whitespace) =>
        {
            Ok(format!("{}://{rest}", scheme.to_ascii_lowercase()))
        }
        _ => Err((
            format!("{typed:?} is not a web address"),
            "Write it in full, as in \"https://blog.example.com\"".into(),
        )),
    }
}

fn health(typed: &str) -> Result<String, Fault> {
    if typed.contains("://") || !typed.bytes().all(|byte| byte.is_ascii_graphic()) {
        let hint = "Give just the path, as in \"/healthz\"";
        return Err((format!("{typed:?} is not the path of a URL"), hint.into()));
    }
    Ok(format!("/{}", typed.trim_start_matches('/')))
}

fn volume(typed: &str) -> Result<String, Fault> {
    let inner =
        typed.strip_prefix('/').filter(|path| !path.contains(':')).and_then(text::inner_path);
    inner.filter(|path| !path.is_empty()).map(|path| format!("/{path}")).ok_or_else(|| {
        let hint = "Give just its full path there, as in \"/data\". Shiponce keeps the storage";
        (format!("the volume {typed:?} is not a folder inside the container"), hint.into())
    })
}
