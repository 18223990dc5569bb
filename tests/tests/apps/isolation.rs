//! On a team's server, a build runs in a container.

use shiponce_tests::{
    Running, Site, TOKEN,
    podman::{DEBIAN, DOCKERFILE, WEB_APP},
    until,
};

use crate::rig::Rig;

async fn rig(arguments: &[&str]) -> Rig {
    let rig = Rig::new(arguments).await;
    rig.podman.import_debian();
    rig
}

fn build(rig: &Rig, command: &str) -> Running {
    let command = serde_json::Value::from(command);
    rig.site.write("shiponce.toml", format!("[build]\nimage = '{DEBIAN}'\ncommand = {command}"));
    rig.start("")
}

#[tokio::test]
async fn build_has_its_files_and_variables_and_nothing_of_the_servers() {
    let rig = rig(&[]).await;
    rig.site.write("source", "from the snapshot\n");
    rig.command(&["env", "set", "API_TOKEN=sk-walrus-otter"]).await;
    let socket = rig.podman.host().replace("unix://", "");
    let command = format!(
        "mkdir dist; echo $API_TOKEN; ln -s {data} dist/data; sleep 600 & \
         (cat source; env; ls -d {data} {socket} /var/run/docker.sock) > dist/index.html; true",
        data = rig.server.data().display(),
    );
    let run = build(&rig, &command).finish().await;
    run.ended("published", 0);
    assert_eq!(run.stderr.matches("No such file").count(), 3, "{run:#?}");
    assert!(run.stderr.contains("***") && !run.stderr.contains("walrus"), "{run:#?}");
    assert!(run.stderr.contains("Left out data: link that leads outside"), "{run:#?}");
    let page = rig.page("").await;
    assert!(
        page.starts_with("from the snapshot") && page.contains("API_TOKEN=sk-walrus"),
        "{page}"
    );
    assert!(!page.contains(TOKEN) && !page.contains("DOCKER_HOST"), "{page}");
    assert_eq!(rig.podman.containers(), [""; 0]);
}

#[tokio::test]
async fn build_is_held_to_its_memory_processes_and_cores() {
    let rig =
        rig(&["--build-memory", "67108864", "--build-processes", "20", "--build-cpus", "0.5"])
            .await;
    for (command, said) in [
        ("head -c 200M /dev/zero | tail", "want of memory"),
        ("for i in $(seq 40); do sleep 60 & done; exit 1", "Cannot fork"),
        ("cd /sys/fs/cgroup; cat cpu.max cpu/cpu.cfs_quota_us; exit 1", "50000"),
    ] {
        let run = build(&rig, command).finish().await;
        run.ended("failed", 1);
        assert!(run.stderr.contains(said) || run.stdout.contains(said), "{run:#?}");
    }
}

#[tokio::test]
async fn builds_container_is_gone_after_a_cancel_and_after_its_server_is_killed() {
    let mut rig = rig(&[]).await;
    let running = build(&rig, "trap '' TERM; echo sle''eping; sleep 600");
    running.says("sleeping").await;
    rig.command(&["cancel"]).await;
    running.finish().await.ended("canceled", 1);
    assert_eq!(rig.podman.containers(), [""; 0]);

    let running = build(&rig, "trap '' TERM; echo sle''eping; sleep 601");
    running.says("sleeping").await;
    rig.server.kill();
    rig.has_containers(0).await;
}

#[tokio::test]
async fn detected_recipe_builds_in_its_default_image() {
    let rig = rig(&[]).await;
    rig.podman.run(["tag", DEBIAN, "docker.io/hugomods/hugo:exts"]);
    rig.site.write("hugo.toml", "");
    // The server's own machine has Hugo, and this stand-in for the image does not.
    let run = rig.start("").finish().await;
    assert_eq!(run.ended("failed", 1)["error"]["code"], "missing_tool");
    assert!(run.stderr.contains("Building in docker.io/hugomods/hugo:exts"), "{run:#?}");
}

#[tokio::test]
async fn nothing_of_one_app_can_reach_another_or_the_servers_loopback() {
    let rig = Rig::with_app("").await;
    rig.publish("v1").await;
    let (name, address) =
        (&rig.podman.containers()[0], "{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}");
    let neighbour =
        format!("{}:8080", rig.podman.run(["inspect", "--format", address, name]).trim());
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    assert_eq!(shiponce_tests::get(format!("http://{neighbour}")).await.text(), "v1");
    let probes = [neighbour, listener.local_addr().unwrap().to_string()].map(|place| {
        let place = place.replace(':', " ");
        format!("/bin/busybox nc -w 1 {place} -e /bin/busybox echo && echo reached || echo apart")
    });
    let probe = format!("({}) >", probes.join("; "));

    let other = Site::empty("other");
    let publish = async || {
        rig.home.json(&other, &["publish"]).await;
        shiponce_tests::get(rig.server.link("other")).await.text()
    };
    other.write("version", "");
    for step in
        [format!("RUN {probe} /version"), format!("CMD {probe} /version; exec /bin/web_app")]
    {
        other.write("Dockerfile", format!("{DOCKERFILE}{step}"));
        assert_eq!(publish().await, "apart\napart\n", "{step}");
    }
    let command = format!("mkdir dist; {probe} dist/index.html");
    other.write("shiponce.toml", format!("[build]\nimage = '{WEB_APP}'\ncommand = '{command}'"));
    assert_eq!(publish().await, "apart\napart\n");
    until("one network", async || (rig.podman.networks().len() == 1).then_some(())).await;

    let image = rig.podman.run(["inspect", "--format={{.Image}}", name]);
    for step in ["RUN --network=host true".into(), format!("COPY --from={image:.4} /version /")] {
        other.write("shiponce.toml", "");
        other.write("Dockerfile", format!("{DOCKERFILE}{step}"));
        let run = rig.home.run(&other, &["publish", "--json"]).await;
        assert_eq!(run.ended("failed", 1)["error"]["code"], "invalid_recipe");
    }
}

#[tokio::test]
async fn pnpm_comes_from_the_corepack_of_the_node_image_that_the_project_names() {
    let rig = Rig::new(&[]).await;
    // Node's images have no pnpm. This stand-in has a Corepack that makes one.
    let image = Site::empty("image");
    image.write("corepack", "#!/bin/sh\nbusybox cp /bin/manager $3/$4");
    image.write("manager", "#!/bin/sh\nmkdir dist; echo $* > dist/index.html");
    let install = "COPY corepack manager /bin/\nRUN busybox chmod +x /bin/corepack /bin/manager";
    image.write("Dockerfile", format!("FROM {WEB_APP}\n{install}"));
    rig.podman.run(["build", "--tag=docker.io/library/node:20", image.path().to_str().unwrap()]);
    let package = r#"{"packageManager": "pnpm@10.0.0", "scripts": {"build": "make"}}"#;
    rig.site.write("package.json", package);
    rig.site.write(".nvmrc", "v20\n");
    rig.publish("").await;
    assert_eq!(rig.page("").await, "run build\n");
}

#[tokio::test]
async fn app_that_adds_nothing_to_its_base_does_not_take_it_from_builds() {
    let rig = Rig::new(&[]).await;
    let app = "localhost/shiponce-server/app:1";
    // Docker gives such an app the very image of its base.
    rig.podman.run(["tag", WEB_APP, app]);
    let settings =
        |image| format!("[build]\nimage = '{image}'\ncommand = 'mkdir dist; ls > dist/a'");
    rig.site.write("shiponce.toml", settings(WEB_APP));
    rig.publish("").await;
    rig.podman.run(["untag", app, WEB_APP]);
    rig.site.write("shiponce.toml", settings(app));
    assert_eq!(rig.start("").finish().await.ended("failed", 1)["error"]["code"], "invalid_recipe");
}
