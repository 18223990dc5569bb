use std::{fs, process::Command};

use shiponce_protocol::AppId;
use shiponce_tests::{Running, Server, TOKEN, binary, postgres::Postgres, raw::Packed};

/// On PostgreSQL, which is the stricter of the two about text and numbers.
#[tokio::test]
async fn schemathesis_finds_no_server_error() {
    let server = Server::started(&["--database", &Postgres::shared().new_database()]).await;
    let app = AppId::random();
    let id = server.raw().deploy(app, "blog", &Packed::page("one")).await.deployment.id;
    // With IDs that exist, requests get past the first look-up.
    let folder = tempfile::tempdir().unwrap();
    let settings = format!("[parameters]\napp_id = \"{app}\"\nid = \"{id}\"\n");
    fs::write(folder.path().join("schemathesis.toml"), settings).unwrap();

    let program = binary("shiponce").ancestors().nth(2).unwrap().join("tools/schemathesis/bin/st");
    let mut command = Command::new(program);
    command.args(["run", &format!("{}/openapi.json", server.url())]).current_dir(&folder);
    command.args([
        "--header",
        &format!("Authorization: Bearer {TOKEN}"),
        "--checks",
        "not_a_server_error",
    ]);
    command.args(["--seed", "1", "--max-examples", "20", "--phases", "coverage,fuzzing"]);
    // That stream never ends, and takes no input.
    command
        .args(["--exclude-path", "/v1/events", "--suppress-health-check", "all"])
        .env("no_proxy", "*");
    let run = Running::start(command).finish().await;
    assert!(run.code == 0 && run.stdout.contains("passed"), "{}{}", run.stdout, run.stderr);
}
