use crate::fixture::site_with;

#[tokio::test]
async fn every_matching_path_adds_its_headers_and_the_later_wins() {
    let rules = "
/*
  X-Frame-Options: DENY
  Content-Security-Policy: default-src 'self' https://cdn.example; img-src *
/embed/:name
  X-Frame-Options: SAMEORIGIN
/*.css
  Cache-Control: public
  # a comment
  cache-control: max-age=60
  Set-Cookie: a=1
  Set-Cookie: b=2";
    let site = site_with(&["index.html", "embed/a.html", "css/a.css"], &[("_headers", rules)]);
    assert_eq!(site.report().await, [""; 0]);
    assert_eq!(site.get("/").await.header("x-frame-options"), "DENY");
    let embed = site.get("/embed/a").await;
    assert_eq!(embed.header("x-frame-options"), "SAMEORIGIN");
    let policy = "default-src 'self' https://cdn.example; img-src *";
    assert_eq!(embed.header("content-security-policy"), policy);
    let style = site.get("/css/a.css").await;
    assert_eq!(style.header("cache-control"), "public, max-age=60");
    assert_eq!(style.headers.get_all("set-cookie").iter().count(), 2);
}

#[tokio::test]
async fn rule_about_a_page_holds_at_each_of_its_addresses() {
    let rules = "/a.html\n X-Page: a\n/b/\n X-Page: b";
    let site = site_with(&["a.html", "b/index.html"], &[("_headers", rules)]);
    for (url, page) in [("/a", "a"), ("/A.html", "a"), ("/b/", "b"), ("/b/index.html", "b")] {
        assert_eq!(site.get(url).await.header("x-page"), page, "for {url}");
    }
}

#[tokio::test]
async fn missing_file_is_not_cached_as_the_file_would_be() {
    let rules = "/assets/*\n Cache-Control: max-age=31536000\n X-Frame-Options: DENY";
    let reply = site_with(&["404.html"], &[("_headers", rules)]).get("/assets/gone.js").await;
    assert_eq!(reply.header("cache-control"), "public, max-age=0, must-revalidate");
    assert_eq!(reply.header("x-frame-options"), "DENY");
}

#[tokio::test]
async fn file_that_is_already_compressed_is_sent_as_it_is() {
    let rules = "/*.wasm.br\n Content-Encoding: br\n Content-Type: application/wasm";
    let packed = "x".repeat(1000);
    let site = site_with(&[], &[("_headers", rules), ("game.wasm.br", &packed)]);
    let reply = site.ask("/game.wasm.br", &[("accept-encoding", "gzip, br")]).await;
    assert_eq!(reply.header("content-type"), "application/wasm");
    assert_eq!((reply.header("content-encoding"), &reply.body[..]), ("br", packed.as_bytes()));
}

#[tokio::test]
async fn pages_meant_to_be_behind_a_login_are_closed_and_not_public() {
    let rules = [
        ("_headers", "/staff/*\n Basic-Auth: ann:hunter2"),
        ("_redirects", "/admin/* 200! Role=admin\n/side /staff/pay.html 200"),
    ];
    let site = site_with(&["index.html", "staff/pay.html", "admin/index.html"], &rules);
    site.check(&[
        ("/", "200 index.html"),
        ("/staff/pay", "403"),
        ("/STAFF/%70ay.html", "403"),
        ("/side", "403"),
        ("/admin/", "403"),
    ])
    .await;
    assert_eq!(
        site.report().await,
        [
            "_redirects line 1: `Role` is not supported, so nobody can open /admin/*",
            "_headers line 2: `Basic-Auth` is not supported, so nobody can open /staff/*",
        ]
    );
}
