//! Having an engine build a Dockerfile.

use std::{collections::HashMap, path::PathBuf, time::Duration};

use bollard::{
    Docker,
    errors::Error,
    query_parameters::{BuildImageOptions, ListImagesOptions, TagImageOptions},
};
use futures_util::StreamExt;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use shiponce_protocol::Result;
use tokio::io::AsyncWriteExt;

use crate::{
    engine::{self, Engine, archive, failed},
    platform,
};

/// Far more than a Dockerfile has steps. A step can print what looks like another.
const LAYERS: usize = 10_000;

#[derive(Serialize, Deserialize)]
pub struct ImageBuild {
    pub context: PathBuf,
    pub dockerfile: String,
    pub image: String,
    pub arguments: HashMap<String, String>,
    /// A text that is in the environment of the build's processes, and of no other.
    pub marker: String,
    /// Bytes of memory, and cores.
    pub limits: Option<(u64, f64)>,
    pub network: Option<String>,
}

impl ImageBuild {
    /// Adds to `layers` the start of the ID of each image that a step has made.
    pub async fn run(&self, engine: &Engine, layers: &mut Vec<String>) -> Result<i32> {
        let memory = self.limits.map(|(memory, _)| memory as i64);
        let (cpuperiod, cpuquota) = self.limits.map(|(_, cores)| engine::cpu_limit(cores)).unzip();
        let options = BuildImageOptions {
            dockerfile: self.dockerfile.clone(),
            t: Some(self.image.clone()),
            forcerm: true,
            buildargs: Some(self.arguments.clone()),
            networkmode: self.network.clone(),
            memory,
            memswap: memory,
            cpuperiod,
            cpuquota,
            ..Default::default()
        };
        let api = match &self.network {
            Some(network) if engine.is_podman => in_podmans_network(engine.api.clone(), network),
            _ => engine.api.clone(),
        };
        let context = bollard::body_try_stream(archive::read(&self.context).await?);
        let mut events = std::pin::pin!(api.build_image(options, None, Some(context)));
        let mut stdout = tokio::io::stdout();
        let mut print = async |text: &str| {
            let _ = stdout.write_all(text.as_bytes()).await;
            let _ = stdout.flush().await;
        };
        while let Some(event) = events.next().await {
            match event {
                Ok(event) => {
                    let status = event.status.filter(|_| event.progress_detail.is_none());
                    let text = event.stream.or(status.map(|it| it + "\n")).unwrap_or_default();
                    layers.extend(text.lines().filter_map(layer_in).take(LAYERS - layers.len()));
                    print(without_red(&text)).await;
                }
                Err(
                    error @ (Error::DockerStreamError { .. }
                    | Error::DockerResponseServerError { .. }),
                ) => {
                    print(&format!("{}\n", engine::cause(&error))).await;
                    return Ok(1);
                }
                Err(error) => return Err(failed("finish the build")(error)),
            }
        }
        Ok(0)
    }

    /// Docker ends a build whose client has gone. Podman lets its `RUN` go on.
    pub async fn kill_strays(&self) {
        // One that was just being started appears a moment later.
        for _ in 0..5 {
            platform::kill_marked(&self.marker);
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    /// An earlier stage, or a build that failed, leaves an image with no name, which nothing would
    /// ever remove. Under the deployment's tag, it serves as a cache and then goes with the rest.
    pub async fn name_stages(&self, engine: &Engine, layers: &[String]) -> Option<()> {
        let (repository, tag) = self.image.rsplit_once(':')?;
        let filters = Some([("dangling".into(), vec!["true".into()])].into());
        let options = ListImagesOptions { filters, ..Default::default() };
        for image in engine.api.list_images(Some(options)).await.ok()? {
            let id = image.id.trim_start_matches("sha256:");
            // A base that was fetched by its digest has no name either.
            let is_fetched = image.repo_digests.iter().any(|digest| !digest.starts_with('<'));
            if !is_fetched && layers.iter().any(|layer| id.starts_with(layer)) {
                let (repo, tag) = (Some(format!("{repository}/{id:.12}")), Some(tag.into()));
                let _ = engine.api.tag_image(id, Some(TagImageOptions { repo, tag })).await;
            }
        }
        Some(())
    }
}

/// Podman ignores a name in `networkmode`, and by default gives a `RUN` the machine's own network.
fn in_podmans_network(api: Docker, network: &str) -> Docker {
    let namespaces = serde_json::json!([{ "Name": "network", "Host": false, "Path": network }]);
    let namespaces = utf8_percent_encode(&namespaces.to_string(), NON_ALPHANUMERIC).to_string();
    api.with_request_modifier(move |mut request| {
        let uri = format!("{}&nsoptions={namespaces}", request.uri());
        *request.uri_mut() = uri.parse().expect("the addition is escaped");
        request
    })
}

/// The ID in Docker's ` ---> 0123456789ab`, or Podman's `--> 0123456789a`.
fn layer_in(line: &str) -> Option<String> {
    let id = line.rsplit_once("--> ")?.1;
    let is_id = (11..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_id.then(|| id.to_owned())
}

/// Docker colours each write to standard error, which would part a secret that takes two writes.
fn without_red(text: &str) -> &str {
    text.strip_prefix("\x1b[91m").and_then(|text| text.strip_suffix("\x1b[0m")).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dockers_colour_does_not_part_two_writes() {
        let writes = ["\x1b[91mhunter\x1b[0m", "\x1b[91m2-plus\n\x1b[0m", "\x1b[1mbold\x1b[0m"];
        assert_eq!(writes.map(without_red).concat(), "hunter2-plus\n\x1b[1mbold\x1b[0m");
    }
}
