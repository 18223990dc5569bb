//! Makes this release's sample of every stored format, which later releases must keep opening.

use std::{fs::File, path::Path, process::Command};

use shiponce_protocol::VERSION;
use shiponce_tests::{postgres::Postgres, *};

fn run(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?}");
}

/// Two deployments, whose build shows a variable, and a file too large to rest in the database.
async fn publish_twice(home: &Home) -> Site {
    let site = Site::new("blog", "one");
    site.write("large.txt", "large ".repeat(250_000));
    site.build_with("echo building; mkdir dist; cp large.txt dist; echo $(cat index.html) $WORD > dist/index.html");
    home.json(&site, &["env", "set", "WORD=sesame"]).await;
    home.publish(&site).await;
    site.edit("two");
    home.publish(&site).await;
    site
}

#[tokio::main]
async fn main() {
    let (home, team) = (Home::local(), Site::empty("team"));
    let site = publish_twice(&home).await;
    home.json(&site, &["local", "stop"]).await;
    // With this lock held, the local server counts as running and out of reach.
    let running = File::open(home.path().join("local/running.lock")).unwrap();
    running.lock().unwrap();
    site.edit("queued");
    home.run(&site, &["publish", "--json"]).await.ended("queued", 75);
    running.unlock().unwrap();

    let postgres = Postgres::start();
    let (database, storage) = (postgres.new_database(), team.path().join("storage"));
    let mut server =
        Server::started(&["--database", &database, "--storage", storage.to_str().unwrap()]).await;
    publish_twice(&Home::of(server.url())).await;
    server.stop().await;
    let dump = ["--no-owner", "--inserts", "--file=postgres.sql", &database];
    run(Command::new(postgres::program("pg_dump")).args(dump).current_dir(&team));

    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("samples/{VERSION}.tar.gz"));
    let mut tar = Command::new("tar");
    tar.args(["--exclude=builds", "--exclude=server.json", "--exclude=*.lock", "-czf"])
        .arg(&sample);
    tar.arg("-C").arg(home.path()).args(["mirror", "outbox", "local"]);
    run(tar.arg("-C").arg(team.path()).args(["storage", "postgres.sql"]));
    println!("Made {}", sample.display());
}
