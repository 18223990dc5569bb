use crate::fixture::{TestSite, site_with};

async fn with_rules(paths: &[&str], rules: &str) -> TestSite {
    let site = site_with(paths, &[("_redirects", rules)]);
    assert_eq!(site.report().await, [""; 0]);
    site
}

#[tokio::test]
async fn first_matching_rule_redirects_and_keeps_the_query() {
    let rules = "
        /home /
        /sale/ /summer 302 # until June
        /sale /never
        /cats https://cats.example/all?from=us 308
        /faq /help#faq
        /wiki /Help:Contents";
    with_rules(&[], rules)
        .await
        .check(&[
            ("/home", "301 /"),
            ("/home/?a=1&b", "301 /?a=1&b"),
            ("/sale", "302 /summer"),
            ("/cats?a=1", "308 https://cats.example/all?from=us"),
            ("/faq?a=1", "301 /help?a=1#faq"),
            ("/wiki", "301 /Help:Contents"),
            ("/HOME", "404"),
            ("/home/more", "404"),
        ])
        .await;
}

#[tokio::test]
async fn splats_and_placeholders_carry_over() {
    let rules = "
        /news/* /blog/:splat
        /jobs* /careers/:splat
        /d/:year/:month /archive/:year-:month.html
        /u/:user-id /people/:user-id_old
        /find/:what /search?q=:what";
    with_rules(&[], rules)
        .await
        .check(&[
            ("/news", "301 /blog/"),
            ("/news/a/b/", "301 /blog/a/b/"),
            ("/news/a%20b%3F", "301 /blog/a%20b%3F"),
            ("/newsletter", "404"),
            ("/jobs-paris", "301 /careers/-paris"),
            ("/d/2024/05/", "301 /archive/2024-05.html"),
            ("/d/2024", "404"),
            ("/u/7", "301 /people/7_old"),
            ("/find/a&b+c", "301 /search?q=a%26b%2Bc"),
        ])
        .await;
}

#[tokio::test]
async fn rule_with_parameters_matches_exactly_those() {
    let rules = "/store id=:id tag=:tag /t/:tag/:id\n/store id=:id /p/:id\n/ p=7 /seven 301!";
    with_rules(&["index.html"], rules)
        .await
        .check(&[
            ("/store?id=a+b", "301 /p/a%20b"),
            ("/store?tag=x&id=1", "301 /t/x/1"),
            ("/store?id=1&other=2", "404"),
            ("/store", "404"),
            ("/", "200 index.html"),
            ("/?p=7", "301 /seven"),
            ("/?p=8", "200 index.html"),
        ])
        .await;
}

#[tokio::test]
async fn file_shadows_a_rule_unless_it_is_forced() {
    with_rules(&["a.html", "b.html", "About.html"], "/a /x\n/b /x 301!\n/about /x")
        .await
        .check(&[("/a", "200 a.html"), ("/b", "301 /x"), ("/about", "301 /x")])
        .await;
}

#[tokio::test]
async fn rewrite_serves_another_file_with_its_status() {
    let rules = "
        /app/* /app/index.html 200
        /v1/* /v2/:splat 200
        /de/* /de/404.html 404
        /closed /sorry 410
        /private/* /nowhere 404!";
    let paths = ["app/index.html", "v2/a.js", "de/404.html", "sorry.html", "404.html", "private/a"];
    with_rules(&paths, rules)
        .await
        .check(&[
            ("/app/users/7", "200 app/index.html"),
            ("/v1/a.js", "200 v2/a.js"),
            ("/v1/b.js", "404 404.html"),
            ("/de/weg", "404 de/404.html"),
            ("/closed", "410 sorry.html"),
            ("/private/a", "404 404.html"),
        ])
        .await;
}

#[tokio::test]
async fn rule_never_sends_an_address_to_itself() {
    let rules = "/docs /docs/ 301!\n/café /café/ 301!\n/faq /faq#top 301!";
    with_rules(&["docs/index.html", "café/index.html", "faq.html"], rules)
        .await
        .check(&[
            ("/docs", "301 /docs/"),
            ("/docs/?a=1", "200 docs/index.html"),
            ("/caf%C3%A9/", "200 café/index.html"),
            ("/faq", "200 faq.html"),
        ])
        .await;
}

#[tokio::test]
async fn rule_matches_any_spelling_of_its_path() {
    with_rules(&[], "/c%C3%A9line /a\n/zoe\u{308} /b\n/a%20b /é")
        .await
        .check(&[("/ce%cc%81line", "301 /a"), ("/zo%C3%AB", "301 /b"), ("/%61%20b", "301 /%C3%A9")])
        .await;
}

#[tokio::test]
async fn one_domain_can_redirect_to_another_of_the_same_site() {
    for rule in ["https://WWW.shop.example/*", "/*"] {
        let rule = format!("{rule} https://shop.example/:splat 301!");
        let site = with_rules(&["a.html"], &rule).await;
        for (host, expected) in [
            ("shop.example", "200 a.html"),
            ("www.shop.example:8080", "301 https://shop.example/a?b=1"),
            ("shop.example", "200 a.html"),
        ] {
            assert_eq!(site.ask("/a?b=1", &[("host", host)]).await.summary(), expected, "{rule}");
        }
    }
}

#[tokio::test]
async fn twenty_thousand_rules_all_apply() {
    let rules: String = (0..20_000).map(|n| format!("/old/{n} /new/{n}\n")).collect();
    let site = with_rules(&[], &rules).await;
    site.check(&[("/old/0", "301 /new/0"), ("/old/19999", "301 /new/19999")]).await;
}

#[tokio::test]
async fn rule_that_adds_a_query_still_holds_after_its_target_was_served() {
    let site = with_rules(&["shop.html"], "/shop /shop?lang=en 302!").await;
    site.check(&[("/shop?lang=en", "200 shop.html"), ("/shop", "302 /shop?lang=en")]).await;
}
