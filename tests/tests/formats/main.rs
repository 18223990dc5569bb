//! What each release stored still opens, whole.

use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use shiponce_protocol::VERSION;
use shiponce_tests::{postgres::Postgres, *};

fn samples() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("samples");
    let own = folder.join(format!("{VERSION}.tar.gz"));
    assert!(
        own.exists(),
        "Make this release's sample: cargo run -p shiponce-tests --example sample"
    );
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn unpack(sample: &Path, into: &Path) {
    assert!(
        Command::new("tar").arg("-xzf").arg(sample).current_dir(into).status().unwrap().success()
    );
}

#[tokio::test]
async fn mirror_outbox_and_local_server_of_every_release_open() {
    for sample in samples() {
        let home = Home::local();
        unpack(&sample, home.path());
        let workspace = home.open();
        let project = workspace.projects().unwrap().remove(0);
        let history = workspace.history(project.id).unwrap();
        assert_eq!(
            (project.slug.as_str(), &project.headline[..], history.len()),
            ("blog", "Queued", 2)
        );
        assert!(
            workspace
                .log_lines(history[1].id, 0, 99)
                .unwrap()
                .iter()
                .any(|it| it.text == "building")
        );

        let synced = home.json(home.path(), &["sync"]).await;
        let link = synced["presses"][0]["url"].as_str().unwrap();
        assert_eq!(get(link).await.text(), "queued sesame\n");
        let press = workspace.rollback(project.id, Some(history[1].id)).await.unwrap();
        workspace.track(press.into()).report().await.unwrap();
        assert_eq!(get(link).await.text(), "one sesame\n");
        assert!(get(format!("{link}large.txt")).await.text() == "large ".repeat(250_000));
    }
}

#[tokio::test]
async fn postgres_database_of_every_release_opens() {
    for sample in samples() {
        let (folder, database) = (Site::empty("sample"), Postgres::shared().new_database());
        unpack(&sample, folder.path());
        let mut load = Command::new(postgres::program("psql"));
        load.args(["--set=ON_ERROR_STOP=1", "--file=postgres.sql", &database])
            .stdout(Stdio::null());
        assert!(load.current_dir(&folder).status().unwrap().success());
        let storage = folder.path().join("storage");
        let server =
            Server::started(&["--database", &database, "--storage", storage.to_str().unwrap()])
                .await;
        assert_eq!(get(server.link("blog")).await.text(), "two sesame\n");

        let (home, site) = (Home::of(server.url()), Site::empty("blog"));
        home.json(&site, &["link", "blog"]).await;
        assert!(home.run(&site, &["logs", "1"]).await.stdout.contains("  building"));
        home.json(&site, &["rollback"]).await;
        assert_eq!(get(server.link("blog")).await.text(), "one sesame\n");
        site.build_with("mkdir dist; echo $WORD > dist/index.html");
        assert_eq!(get(home.publish(&site).await).await.text(), "sesame\n");
    }
}
