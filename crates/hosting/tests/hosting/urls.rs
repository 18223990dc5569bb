use shiponce_hosting::{Hosting, Site};

use crate::fixture::{Reply, open, site, site_with};

#[tokio::test]
async fn urls_resolve_as_under_netlifys_defaults() {
    site(&["index.html", "file.html", "folder/index.html", "both.html", "both/index.html"])
        .check(&[
            ("/", "200 index.html"),
            ("/index.html", "200 index.html"),
            ("/file", "200 file.html"),
            ("/file/", "301 /file"),
            ("/file.html", "200 file.html"),
            ("/folder", "301 /folder/"),
            ("/folder/", "200 folder/index.html"),
            ("/folder/index.html", "200 folder/index.html"),
            ("/both", "200 both.html"),
            ("/both/", "301 /both"),
            ("/both.html", "200 both.html"),
            ("/both/index.html", "200 both/index.html"),
        ])
        .await;
}

#[tokio::test]
async fn canonical_redirect_is_a_path_and_keeps_the_query() {
    site(&["docs/index.html", "page.html", "other.example/index.html"])
        .check(&[
            ("/docs?a=1&b=%2F+", "301 /docs/?a=1&b=%2F+"),
            ("/page/?a=1", "301 /page?a=1"),
            ("/docs//?a=1", "301 /docs/?a=1"),
            ("//other.example", "301 /other.example/"),
            ("///other.example/", "301 /other.example/"),
        ])
        .await;
}

#[tokio::test]
async fn folder_without_an_index_is_not_listed() {
    site(&["old/index.htm", "files/a.txt"])
        .check(&[
            ("/files/", "404"),
            ("/files", "404"),
            ("/", "404"),
            ("/old/", "200 old/index.htm"),
        ])
        .await;
}

#[tokio::test]
async fn letter_case_matters_only_between_two_files() {
    site(&["Logo.PNG", "a.txt", "A.txt", "Docs/Intro.html"])
        .check(&[
            ("/logo.png", "200 Logo.PNG"),
            ("/a.txt", "200 a.txt"),
            ("/A.txt", "200 A.txt"),
            ("/docs/intro", "200 Docs/Intro.html"),
        ])
        .await;
}

#[tokio::test]
async fn missing_page_gets_the_sites_404_page() {
    let site = site(&["index.html", "404.html"]);
    site.check(&[("/deep/gone", "404 404.html"), ("/404.html", "200 404.html")]).await;
    let reply = site.ask("/gone.js", &[("if-none-match", "*"), ("range", "bytes=0-1")]).await;
    assert_eq!(reply.summary(), "404 404.html");
    assert_eq!(reply.header("content-type"), "text/html; charset=utf-8");
}

#[tokio::test]
async fn single_page_fallback_answers_for_pages_and_never_for_a_script() {
    let mut switched = site(&["index.html", "about.html"]);
    switched.check(&[("/users/7", "404")]).await;
    switched.spa = true;
    let by_rule = site_with(&["index.html", "about.html"], &[("_redirects", "/* /index.html 200")]);
    for site in [switched, by_rule] {
        site.check(&[
            ("/users/7", "200 index.html"),
            ("/users/jane.doe/?tab=1", "200 index.html"),
            ("/sites/example.com", "200 index.html"),
            ("/about", "200 about.html"),
            ("/assets/index-BxK3qZ9w.js", "404"),
            ("/app.MJS?v=2", "404"),
            ("/style.css", "404"),
            ("/favicon.ico", "404"),
            ("/data.json", "404"),
            ("/.env", "404"),
            ("/.well-known/webfinger", "404"),
        ])
        .await;
        assert_eq!(site.ask("/users/7", &[("sec-fetch-dest", "script")]).await.status, 404);
    }
}

#[tokio::test]
async fn no_dotfile_or_rule_file_is_served_but_well_known() {
    let paths = [".env", ".git/config", "a/.secret.html", ".well-known/x", ".well-known/.y"];
    site_with(&paths, &[("_redirects", "/leak /.env 200\n/f/* /:splat 200"), ("_headers", "#")])
        .check(&[
            ("/.well-known/x", "200 .well-known/x"),
            ("/.well-known/.y", "404"),
            ("/.well-known/../.env", "404"),
            ("/.env", "404"),
            ("/%2eenv", "404"),
            ("/.ENV", "404"),
            ("/.git/config", "404"),
            ("/a/.secret", "404"),
            ("/a%2F.secret.html", "404"),
            ("/leak", "404"),
            ("/f/.git/config", "404"),
            ("/_redirects", "404"),
            ("/_HEADERS", "404"),
        ])
        .await;
}

#[tokio::test]
async fn files_can_only_be_read() {
    let site = site(&["index.html"]);
    site.get("/").await;
    let reply = Reply::read(site.open("POST", "/", &[]).await).await;
    assert_eq!((reply.status, reply.header("allow")), (405, "GET, HEAD"));
}

#[tokio::test]
async fn overlong_address_is_refused() {
    assert_eq!(site(&["index.html"]).get(&"/a".repeat(10_000)).await.status, 414);
}

#[tokio::test]
async fn preview_is_kept_from_search_engines_whatever_its_rules_say() {
    let mut site = site_with(&["index.html"], &[("_headers", "/*\n X-Robots-Tag: all")]);
    site.preview = true;
    for url in ["/", "/gone"] {
        let reply = site.get(url).await;
        assert_eq!(reply.header("x-robots-tag"), "noindex, nofollow");
        assert_eq!(reply.header("referrer-policy"), "no-referrer");
    }
    site.preview = false;
    assert_eq!(site.get("/").await.header("x-robots-tag"), "all");
}

#[tokio::test]
async fn site_on_another_host_is_a_temporary_redirect_with_the_path() {
    let site = Site::Redirect { url: "https://blog.example/".into() };
    for (url, expected) in
        [("/", "307 https://blog.example/"), ("//a/b?c=1", "307 https://blog.example//a/b?c=1")]
    {
        let reply = Reply::read(open(&Hosting::new(), &site, "GET", url, &[]).await).await;
        assert_eq!(reply.summary(), expected);
    }
}

#[tokio::test]
async fn unpublished_site_is_a_404_that_no_cache_keeps() {
    let reply = Reply::read(open(&Hosting::new(), &Site::Unpublished, "GET", "/", &[]).await).await;
    assert_eq!((reply.status, reply.header("cache-control")), (404, "no-store"));
}
