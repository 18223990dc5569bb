//! On a team's server, a build runs in a container.

use shiponce_tests::{Running, TOKEN, podman::DEBIAN};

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
