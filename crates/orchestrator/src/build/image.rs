//! From a Dockerfile to an image, and what the image asks for when it runs.

use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
};

use bollard::models::ImageConfig;
use shiponce_content::{Dockerfile, Reach, Snapshot, is_public_variable};
use shiponce_protocol::{Code, Container, Problem, Result};
use shiponce_store::Served;

use super::{
    bench::Bench,
    failure::{self, Stage},
};
use crate::{
    Builds, Work,
    engine::{Engine, archive},
    step,
    watchdog::{EngineTask, ImageBuild, Task},
};

const DEFAULT_PORT: u16 = 8080;
/// Of several exposed ports, these are the likely ones to speak HTTP.
const USUAL_PORTS: [u16; 5] = [80, 8080, 3000, 8000, 5000];

pub async fn build(work: &Work, snapshot: &Snapshot, container: &Container) -> Result<Served> {
    let (engine, owner) = work.shared.runtime.engine().await?;
    let (job, config) = (work.job(), &work.shared.config);
    let bench = Bench::copy(work, snapshot).await?;
    let dockerfile = std::fs::read(bench.inside(&container.dockerfile)?).map_err(|_| {
        Problem::new(
            Code::InvalidRecipe,
            format!("The project has no \"{}\"", container.dockerfile),
            "Check `dockerfile` under [container] in shiponce.toml",
        )
    })?;
    let dockerfile = Dockerfile::parse(&dockerfile);
    let variables = bench.variables();
    let reach = dockerfile.reach(&variables).filter(|_| config.builds == Builds::Container);
    refuse_unsupported(&dockerfile, &container.dockerfile, engine, reach)?;
    work.step(Stage::Image.name());
    supply_public_variables(&bench, &variables)?;
    let (folder, context) = (bench.folder.clone(), work.shared.scratch.loose());
    let packing = move || archive::pack(&folder, Path::new("."), &context.0).map(|()| context);
    let context = work.blocking(packing).await?;

    // Only these reach the build, and so the image's history.
    let declared = dockerfile.arguments();
    let mut arguments: HashMap<_, _> =
        variables.clone().into_iter().filter(|(name, _)| declared.contains(&&**name)).collect();
    // Every `RUN` is given this argument without declaring it, and no cache depends on it.
    let marker = format!("{}.invalid", job.deployment);
    let unproxied = variables.get("NO_PROXY").map(|hosts| format!("{hosts},"));
    arguments.insert("NO_PROXY".into(), unproxied.unwrap_or_default() + &marker);

    let image = owner.image(job.app, job.deployment);
    let task = EngineTask::BuildImage(ImageBuild {
        context: context.0.clone(),
        dockerfile: container.dockerfile.clone(),
        image: image.clone(),
        arguments,
        marker,
        network: work.network().await?,
        limits: (config.builds == Builds::Container)
            .then_some((config.build_memory, config.build_cpus)),
    });
    let exit = step::run(work, Task::Engine { host: engine.host.clone(), task }).await?;
    let built = if exit.status == 0 { engine.image(&image).await? } else { None };
    let built = built.ok_or_else(|| failure::explain(Stage::Image, &exit, &[], None))?;
    describe(image, built.config.unwrap_or_default(), container, variables.get("PORT"))
}

/// A `RUN` has no environment of ours, and the project's own `.env` files stayed in its folder. So a
/// framework that builds there finds the public values, and only those, in a `.env` made here.
fn supply_public_variables(bench: &Bench, variables: &BTreeMap<String, String>) -> Result<()> {
    let public = variables.iter().filter(|(name, _)| is_public_variable(name));
    let (names, lines): (Vec<&str>, String) =
        public.map(|(name, value)| (&**name, env_line(name, value))).unzip();
    if names.is_empty() {
        return Ok(());
    }
    bench.work.note(format!("The build's .env holds only {}", names.join(", ")));
    std::fs::write(bench.inside(".env")?, lines)
        .map_err(|error| Problem::io("write the build's .env", &error))
}

/// As `dotenv` reads it, which has no escape for a quote, and expands `$`.
fn env_line(name: &str, value: &str) -> String {
    let quote = ['\'', '`'].into_iter().find(|quote| !value.contains(*quote)).unwrap_or('"');
    format!("{name}={quote}{}{quote}\n", value.replace('$', "\\$"))
}

fn refuse_unsupported(
    dockerfile: &Dockerfile,
    name: &str,
    engine: &Engine,
    reach: Option<(usize, Reach)>,
) -> Result<()> {
    let (line, fault, hint) =
        if let Some(line) = dockerfile.here_document().filter(|_| !engine.is_podman) {
            // It reports no error: it runs the command with no input, and goes on.
            let hint = "Put the text in a file of its own, and COPY that";
            (line, "Docker's classic builder would drop this here-document", hint)
        } else if let Some((line, reach)) = reach {
            let (fault, hint) = match reach {
                Reach::Network => {
                    ("this server keeps builds out of its own network", "Remove `--network`")
                }
                Reach::Image => (
                    "this could be the ID or the place of another app's image",
                    "Name an image, as in `node:22`, or an earlier stage, as in `build`",
                ),
                Reach::Unclear => (
                    "this server can't tell which image or network this asks for",
                    "Write it with no variable in `--mount`, no space in a flag, and no escapes",
                ),
            };
            (line, fault, hint)
        } else {
            return Ok(());
        };
    Err(Problem::new(Code::InvalidRecipe, format!("{name}, line {line}: {fault}"), hint))
}

fn describe(
    image: String,
    config: ImageConfig,
    container: &Container,
    asked: Option<&String>,
) -> Result<Served> {
    let exposed = config.exposed_ports.iter().flatten();
    let exposed = exposed.filter_map(|port| port.trim_end_matches("/tcp").parse::<u16>().ok());
    let rank = |port: &u16| {
        (USUAL_PORTS.iter().position(|usual| usual == port).unwrap_or(usize::MAX), *port)
    };
    let own = config.env.iter().flatten().find_map(|pair| pair.strip_prefix("PORT=")?.parse().ok());
    let port = (container.port)
        .or(asked.and_then(|port| port.trim().parse().ok()))
        .or(own)
        .or(exposed.min_by_key(rank))
        .unwrap_or(DEFAULT_PORT);

    // What an image declares with `VOLUME` would otherwise be lost at each publish.
    let paths = container.volumes.iter().chain(config.volumes.iter().flatten());
    let mut volumes = paths.map(|path| volume_path(path)).collect::<Result<Vec<_>>>()?;
    volumes.sort();
    volumes.dedup();
    Ok(Served::Container { image, port, health: container.health.clone(), volumes })
}

/// One spelling for each place, since the spelling names the volume.
fn volume_path(path: &str) -> Result<String> {
    let parts: Vec<_> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    if parts.is_empty() || parts.contains(&"..") || path.contains([':', ',']) {
        return Err(Problem::new(
            Code::InvalidRecipe,
            format!("\"{path}\" can't be a volume"),
            "Name a folder in the container by its whole path, such as \"/data\"",
        ));
    }
    Ok(format!("/{}", parts.join("/")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(texts: &[&str]) -> Option<Vec<String>> {
        Some(texts.iter().map(|text| text.to_string()).collect())
    }

    #[test]
    fn port_comes_from_the_recipe_then_a_variable_then_the_image() {
        for (recipe, variable, env, exposed, expected) in [
            (Some(1), Some("2"), &["PORT=3"][..], &["4/tcp"][..], 1),
            (None, Some("2"), &["PORT=3"], &["4/tcp"], 2),
            (None, None, &["PORT=3"], &["4/tcp"], 3),
            (None, None, &[], &["22/tcp", "3000/tcp", "80/udp"], 3000),
            (None, None, &[], &[], 8080),
        ] {
            let config = ImageConfig {
                env: texts(env),
                exposed_ports: texts(exposed),
                ..Default::default()
            };
            let container = Container { port: recipe, ..Default::default() };
            let served =
                describe(String::new(), config, &container, variable.map(String::from).as_ref());
            assert!(
                matches!(served, Ok(Served::Container { port, .. }) if port == expected),
                "{expected}"
            );
        }
    }

    #[test]
    fn volume_has_one_spelling_and_is_never_a_folder_of_the_host() {
        assert_eq!(volume_path("/var//./data/").unwrap(), "/var/data");
        for path in ["/", "", "/data/..", "/srv:/data"] {
            assert_eq!(volume_path(path).unwrap_err().code, Code::InvalidRecipe, "{path}");
        }
    }
}
