use crate::fixture::{TestSite, site_with};

#[tokio::test]
async fn redirect_that_is_not_applied_is_reported_by_line_and_spares_the_rest() {
    for (line, cause) in [
        ("/a https://api.example/ 200", "proxying"),
        ("/a /b 302 Country=au,nz", "`Country`"),
        ("/a /b 302 Language=de", "`Language`"),
        ("/a", "no target"),
        ("/a b.html 301", "no target"),
        ("a /b", "Start it with `/`"),
        ("/a /b 999", "`999`"),
        ("/a /b 301 moved", "`moved`"),
        ("/a page /b", "%20"),
        ("/a?id=1 /b", "id=:id"),
        ("/a id=: /b", "no placeholder"),
        ("/*/a /b", "only at the end"),
        ("/a/* /b/*", ":splat"),
        ("/a /b/:splat", "does not define"),
        ("/a //other.example", "starts with `//`"),
        ("/:to https://:to/", "host"),
        ("/* https://own.example:splat", "host"),
        ("https://*.own.example/* /b", "many domains"),
        ("http://own.example/* https://own.example/:splat 301!", "scheme"),
    ] {
        let site = site_with(&[], &[("_redirects", &format!("# rules\n\n{line}\n/ok /fine"))]);
        let report = site.report().await.join("\n");
        assert!(report.starts_with("_redirects line 3: ") && report.contains(cause), "{report}");
        site.check(&[("/a", "404"), ("/ok", "301 /fine")]).await;
    }
}

#[tokio::test]
async fn header_that_is_not_applied_is_reported_by_line_and_spares_the_rest() {
    for (line, cause) in [
        ("Content-Length: 1", "`Content-Length`"),
        ("Transfer-Encoding: chunked", "`Transfer-Encoding`"),
        ("! X-Frame-Options", "removing"),
        ("X Bad: 1", "one word"),
        ("X-Bad: \u{2018}self\u{2019}", "ASCII"),
        ("X-Bad: a\u{1}b", "ASCII"),
        ("X-Bad 1", "neither"),
        ("assets/*\n X-Bad: 1", "Start it with `/`"),
        ("https://own.example/*\n X-Bad: 1", "one domain"),
        ("/lonely", "no headers"),
    ] {
        let site = site_with(&["index.html"], &[("_headers", &format!("/*\n X-Ok: 1\n {line}"))]);
        let report = site.report().await.join("\n");
        assert!(report.starts_with("_headers line 3: ") && report.contains(cause), "{report}");
        let reply = site.get("/").await;
        let seen = ["x-ok", "x-bad", "content-length"].map(|name| reply.header(name));
        assert_eq!(seen, ["1", "", "10"], "for {line}");
    }
}

#[tokio::test]
async fn rule_files_are_read_as_editors_save_them() {
    let savers: [fn(&str) -> Vec<u8>; 5] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.replace('\n', " \t\n\n  ").into(),
        |text| text.replace(' ', "\u{a0}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for save in savers {
        let site = TestSite::of(&[
            ("_redirects", save("/é /a 302\n/b /c\n")),
            ("_headers", save("/*\n  X-One: 1\n  X-Two: 2\n")),
            ("index.html", Vec::new()),
        ]);
        assert_eq!(site.report().await, [""; 0]);
        site.check(&[("/%C3%A9", "302 /a"), ("/b", "301 /c")]).await;
        assert_eq!(site.get("/").await.header("x-two"), "2");
    }
}

#[tokio::test]
async fn line_in_another_encoding_is_reported_and_not_guessed() {
    let site = TestSite::of(&[("_redirects", b"/a /caf\xe9\n/b /c # caf\xe9")]);
    let expected = "_redirects line 1: the line is not UTF-8 text. Save the file as UTF-8";
    assert_eq!(site.report().await, [expected]);
    site.check(&[("/a", "404"), ("/b", "301 /c")]).await;
}

#[tokio::test]
async fn rules_in_a_file_that_is_not_read_are_reported() {
    let toml = "[build]\npublish = '.'\n\n[[redirects]]\nfrom = '/a'\nto = '/b'\n";
    let site = site_with(&["_redirects.txt", "_Headers"], &[("netlify.toml", toml)]);
    assert_eq!(
        site.report().await,
        [
            "_Headers is not applied. Save it as plain text, named _headers",
            "_redirects.txt is not applied. Save it as plain text, named _redirects",
            "netlify.toml line 4: this rule is not applied. Move it to _redirects",
        ]
    );
}

#[tokio::test]
async fn report_on_a_huge_or_hopeless_file_is_short() {
    let report = TestSite::of(&[("_redirects", "nonsense\n".repeat(5000))]).report().await;
    assert_eq!(report[100..], ["_redirects: 4900 more lines are not applied"]);
    let report = TestSite::of(&[("_headers", vec![b'#'; 9 << 20])]).report().await;
    assert!(report[0].starts_with("_headers is larger than 8 MiB"), "{report:?}");
}

#[tokio::test]
async fn no_rule_text_breaks_serving() {
    let pieces = [
        "/", "/", "/a", "*", ":x", ":splat", " ", " ", " /", "\n", "\n/", "200", " 301!", "=", "é",
        "%", "https://", "#", "?", "X-A: ", "\0", "\\", "!",
    ];
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..400 {
        let text: String = (0..60).map(|_| random.choice(pieces).unwrap()).collect();
        let site = site_with(&["a/index.html"], &[("_redirects", &text), ("_headers", &text)]);
        for url in ["/", "/a/", "/a/a?=", "/%C3%A9/a", "/a%C3%A9"] {
            assert!(site.get(url).await.status < 500, "for {url} under {text:?}");
        }
    }
}
