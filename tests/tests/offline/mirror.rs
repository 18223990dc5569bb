use std::fs;

use futures_util::future::join_all;
use shiponce_tests::*;

use crate::PUBLISH;

#[tokio::test]
async fn twenty_processes_open_a_new_mirror_at_once() {
    let server = Server::stopped(&[]);
    for _ in 0..5 {
        let (home, sites) = (Home::of(server.url()), [(); 20].map(|()| Site::new("blog", "one")));
        let started: Vec<_> = sites.iter().map(|site| home.start(site, PUBLISH)).collect();
        for run in join_all(started.into_iter().map(Running::finish)).await {
            run.ended("queued", 75);
        }
        assert_eq!(home.open().projects().unwrap().len(), 20);
    }
}

#[tokio::test]
async fn damaged_mirror_is_set_aside_with_its_outbox_and_the_person_is_told() {
    let mut server = Server::stopped(&[]);
    let (home, site) = (Home::of(server.url()), Site::new("blog", "one"));
    home.run(&site, PUBLISH).await.ended("queued", 75);
    let (folder, rubbish) = (home.path().join("mirror"), "not a database ".repeat(500));
    fs::write(folder.join("mirror.sqlite"), &rubbish).unwrap();
    fs::remove_file(folder.join("mirror.sqlite-wal")).unwrap();

    server.start().await;
    let run = home.run(&site, PUBLISH).await;
    run.ended("published", 0);
    let aside = run.stderr.split("set aside in ").nth(1).unwrap().split(". ").next().unwrap();
    assert_eq!(fs::read_to_string(format!("{aside}/mirror.sqlite")).unwrap(), rubbish);
    assert!(
        fs::read_dir(aside).unwrap().any(|it| it
            .unwrap()
            .path()
            .extension()
            .is_some_and(|it| it == "pack"))
    );
}

#[tokio::test]
async fn mirror_of_a_newer_release_is_refused_and_left_untouched() {
    let (home, site) = (Home::local(), Site::new("blog", "one"));
    home.json(&site, &["sync"]).await;
    let file = home.path().join("mirror/mirror.sqlite");
    rusqlite::Connection::open(&file).unwrap().pragma_update(None, "user_version", 999).unwrap();
    let before = fs::read(&file).unwrap();
    assert_eq!(home.run(&site, PUBLISH).await.json()["error"]["code"], "newer_data");
    assert!(fs::read(&file).unwrap() == before);
}
