use std::fs;

use shiponce_tests::*;

#[tokio::test]
async fn second_folder_of_the_same_name_is_offered_a_free_one() {
    let server = Server::started(&[]).await;
    let (home, site, other) =
        (Home::of(server.url()), Site::new("blog", "one"), Site::new("blog", "other"));
    let link = home.publish(&site).await;
    let refused = home.run(&other, &["publish", "--json"]).await.ended("refused", 1);
    assert_eq!(
        (&refused["error"]["code"], &refused["suggestion"]),
        (&"slug_taken".into(), &"blog-2".into())
    );

    home.json(&other, &["publish", "--slug", "blog-2"]).await;
    assert_eq!(get(link).await.text(), "one");
    assert_eq!(get(server.link("blog-2")).await.text(), "other");
}

#[tokio::test]
async fn subfolder_and_symlink_are_the_same_project() {
    let server = Server::started(&[]).await;
    let (home, site, elsewhere) =
        (Home::of(server.url()), Site::new("blog", "one"), Site::empty("links"));
    site.write("posts/first.html", "first");
    home.publish(&site).await;
    std::os::unix::fs::symlink(&site, elsewhere.path().join("alias")).unwrap();
    home.run(site.path().join("posts"), &["publish", "--json"]).await.ended("unchanged", 0);
    home.run(&elsewhere, &["publish", "alias", "--json"]).await.ended("unchanged", 0);
}

#[tokio::test]
async fn folder_replaced_by_another_project_asks_first() {
    let server = Server::started(&[]).await;
    let (home, site) = (Home::of(server.url()), Site::new("blog", "one"));
    site.write("blog.css", "a");
    let link = home.publish(&site).await;
    let remake = |files: [(&str, &str); 2]| {
        fs::rename(&site, site.path().with_extension(files[0].1)).unwrap();
        files.iter().for_each(|(path, text)| site.write(path, text));
    };
    remake([("index.html", "rebuilt"), ("blog.css", "b")]);
    home.run(&site, &["publish", "--json"]).await.ended("published", 0);

    remake([("index.html", "shop"), ("cart.js", "c")]);
    let refused = home.run(&site, &["publish", "--json"]).await.ended("refused", 1);
    assert_eq!(refused["error"]["code"], "folder_replaced");
    home.json(&site, &["publish", "--slug", "shop"]).await;
    assert_eq!(get(link).await.text(), "rebuilt");
    assert_eq!(get(server.link("shop")).await.text(), "shop");
}

#[tokio::test]
async fn logging_in_moves_no_project_and_takes_the_new_ones() {
    let (server, mut home) = (Server::started(&[]).await, Home::local());
    let (old, new) = (Site::new("old", "one"), Site::new("new", "two"));
    let local_link = home.publish(&old).await;
    home.set("SHIPONCE_TOKEN", TOKEN);
    home.json(&old, &["login", &server.url()]).await;
    home.set("SHIPONCE_TOKEN", "");

    old.edit("still local");
    assert_eq!(home.publish(&old).await, local_link);
    assert_eq!(home.publish(&new).await, server.link("new"));
    assert_eq!(
        home.json(&old, &["publish", "--server", &server.url()]).await["url"],
        server.link("old")
    );
    assert_eq!(get(server.link("old")).await.text(), "still local");
}

#[tokio::test]
async fn token_of_one_server_is_not_sent_to_another() {
    let (one, other) = (Server::started(&[]).await, Server::started(&[]).await);
    let proxy = Proxy::before(&other).await;
    let (home, site) = (Home::of(one.url()), Site::new("blog", "one"));
    let run = home.run(&site, &["publish", "--server", &proxy.url(), "--json"]).await;
    assert_eq!(run.ended("refused", 1)["error"]["code"], "unauthorized");
    assert!(proxy.seen("").is_empty());
}

#[tokio::test]
async fn refused_publish_in_a_parent_folder_does_not_capture_the_folders_below() {
    let server = Server::started(&[]).await;
    let (home, parent) = (Home::of(server.url()), Site::empty("sites"));
    home.run(&parent, &["publish", "--json"]).await.ended("refused", 1);
    parent.write("blog/index.html", "one");
    assert_eq!(home.publish(parent.path().join("blog")).await, server.link("blog"));
    assert_eq!(home.open().projects().unwrap().len(), 1);
}
