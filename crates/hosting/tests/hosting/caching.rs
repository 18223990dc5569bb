use futures_util::future::join_all;

use crate::fixture::{TestSite, site};

const REVALIDATE: &str = "public, max-age=0, must-revalidate";

#[tokio::test]
async fn etag_follows_the_content_and_not_the_deployment() {
    let mut site = TestSite::of(&[("same.html", "same"), ("index.html", "one")]);
    let (same, index) = (site.get("/same").await, site.get("/").await);
    assert_eq!(index.header("cache-control"), REVALIDATE);
    site.republish(&[("same.html", "same"), ("index.html", "two")]);
    let etag = same.header("etag");
    for held in [etag.to_owned(), format!("\"other\", W/{etag}")] {
        let reply = site.ask("/same", &[("if-none-match", &held)]).await;
        assert_eq!((&*reply.summary(), reply.header("etag")), ("304", etag));
    }
    assert_eq!(
        site.ask("/", &[("if-none-match", index.header("etag"))]).await.summary(),
        "200 two"
    );
}

#[tokio::test]
async fn earlier_assets_stay_until_their_time_while_other_files_go_at_once() {
    let script = "assets/index-BxK3qZ9w.js";
    let mut site = site(&[script, "gone.html", "app.js", "_astro/gone.html", "assets/me.jpg"]);
    site.check(&[("/gone", "200 gone.html"), ("/app.js", "200 app.js")]).await;
    site.republish(&[("index.html", "two")]);
    site.republish(&[("index.html", "three"), ("_redirects", "/assets/* / 302")]);
    site.check(&[
        ("/assets/index-BxK3qZ9w.js", &format!("200 {script}")),
        ("/gone", "404"),
        ("/app.js", "404"),
        ("/_astro/gone.html", "404"),
        ("/assets/me.jpg", "302 /"),
    ])
    .await;
    site.earlier[1].until = 1;
    site.check(&[("/assets/index-BxK3qZ9w.js", "302 /")]).await;
}

#[tokio::test]
async fn earlier_deployment_that_was_cleaned_up_is_passed_over() {
    let mut site = site(&["assets/index-BxK3qZ9w.js"]);
    site.content.objects.lock().unwrap().clear();
    site.republish(&[("index.html", "two")]);
    site.check(&[("/assets/index-BxK3qZ9w.js", "404")]).await;
}

#[tokio::test]
async fn content_is_read_once_however_many_ask() {
    let site = site(&["docs/index.html"]);
    let replies = join_all((0..50).map(|_| site.get("/docs/"))).await;
    assert!(replies.iter().all(|reply| reply.status == 200));
    site.check(&[("/docs/?utm=1", "200 docs/index.html"), ("/docs/gone", "404")]).await;
    assert_eq!(site.content.reads(), 3, "two folders and one file");
}

#[tokio::test]
async fn site_larger_than_the_caches_is_not_kept_whole() {
    let files: Vec<_> = (0..100).map(|n| (format!("{n}.bin"), vec![n; 1 << 20])).collect();
    let site = TestSite::of(&files);
    for _ in 0..2 {
        for (name, bytes) in &files {
            assert!(site.get(&format!("/{name}")).await.body == bytes);
        }
    }
    let kept = 2 * files.len() + 1 - site.content.reads();
    assert!(kept <= 40, "{kept} MiB were kept");
}

#[tokio::test]
async fn one_app_is_never_served_what_was_read_for_another() {
    let owner = site(&["index.html"]);
    owner.check(&[("/", "200 index.html")]).await;
    let other = TestSite { hosting: owner.hosting.clone(), root: owner.root, ..site(&[]) };
    other.check(&[("/", "503")]).await;
}

#[tokio::test]
async fn failed_read_is_not_remembered() {
    let site = site(&["index.html"]);
    let objects = std::mem::take(&mut *site.content.objects.lock().unwrap());
    let reply = site.get("/").await;
    assert_eq!((reply.status, reply.header("cache-control")), (503, "no-store"));
    *site.content.objects.lock().unwrap() = objects;
    site.check(&[("/", "200 index.html")]).await;
}

#[tokio::test]
async fn fallback_tells_caches_that_it_is_only_for_pages() {
    let by_setting = TestSite { spa: true, ..site(&["index.html"]) };
    let by_rule = TestSite::of(&[("index.html", ""), ("_redirects", "/* /index.html 200")]);
    for site in [by_setting, by_rule] {
        assert_eq!(site.get("/cart").await.header("vary"), "Sec-Fetch-Dest");
        assert_eq!(site.get("/").await.header("vary"), "");
    }
}
