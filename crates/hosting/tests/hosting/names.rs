use percent_encoding::{NON_ALPHANUMERIC, percent_encode};

use crate::fixture::{TestSite, site, site_with};

#[tokio::test]
async fn signs_and_spaces_in_names_are_served() {
    site(&["a#b.txt", "a?b.txt", "100%.txt", "a%20b.txt", "a b.txt", "a+b.txt", "c# ?/index.html"])
        .check(&[
            ("/a%23b.txt", "200 a#b.txt"),
            ("/a%3Fb.txt", "200 a?b.txt"),
            ("/100%25.txt", "200 100%.txt"),
            ("/100%.txt", "200 100%.txt"),
            ("/a%2520b.txt", "200 a%20b.txt"),
            ("/a%20b.txt", "200 a b.txt"),
            ("/a+b.txt", "200 a+b.txt"),
            ("/a%2Bb.txt", "200 a+b.txt"),
            ("/c%23%20%3F?x=1", "301 /c%23%20%3F/?x=1"),
        ])
        .await;
}

#[tokio::test]
async fn either_unicode_form_finds_a_file_and_the_exact_one_wins() {
    site(&["cafe\u{301}/index.html", "th\u{e9}.html", "\u{e9}", "e\u{301}", "日本語.html"])
        .check(&[
            ("/caf%C3%A9/", "200 cafe\u{301}/index.html"),
            ("/the%CC%81", "200 th\u{e9}.html"),
            ("/%C3%A9", "200 \u{e9}"),
            ("/e%CC%81", "200 e\u{301}"),
            ("/%E6%97%A5%E6%9C%AC%E8%AA%9E", "200 日本語.html"),
        ])
        .await;
}

#[tokio::test]
async fn any_bytes_can_name_a_file_or_a_folder() {
    let mut random = fastrand::Rng::with_seed(1);
    let names: Vec<Vec<u8>> = (0..300)
        .map(|number| {
            let bytes = (0..random.usize(1..12)).map(|_| random.u8(1..)).filter(|b| *b != b'/');
            bytes.skip_while(|byte| *byte == b'.').chain(format!("-{number}").bytes()).collect()
        })
        .collect();
    let files: Vec<_> = names
        .iter()
        .flat_map(|name| [&b".js"[..], b"/index.html"].map(|end| ([name, end].concat(), name)))
        .collect();
    let site = TestSite::of(&files);
    for name in &names {
        let url = format!("/{}", percent_encode(name, NON_ALPHANUMERIC));
        assert_eq!(site.get(&format!("{url}.js")).await.body, name, "for {url}");
        let moved = site.get(&url).await;
        assert_eq!(site.get(moved.header("location")).await.body, name, "for {url}");
    }
}

#[tokio::test]
async fn no_path_or_query_leads_a_redirect_to_another_host_or_adds_a_header() {
    let rules =
        "/go to=:to /:to\n/old/* /:splat\n/p/:a/:b /:a/:b\n/out/* https://own.example/:splat";
    let site = site_with(&["other.example/index.html", "\\/index.html"], &[("_redirects", rules)]);
    let starts = ["/", "/go?to=", "/old/", "/p/", "/out/"];
    let pieces = [
        "/",
        "\\",
        "%2F",
        "%5C",
        "%09",
        "%0D%0A",
        "%00",
        "..",
        ".",
        "@",
        ":",
        "%20",
        "%23",
        "?",
        "other.example",
        "https:",
        "%EF%BC%8F",
    ];
    let base = reqwest::Url::parse("https://own.example/").unwrap();
    let mut random = fastrand::Rng::with_seed(2);
    let mut redirects = 0;
    for _ in 0..4000 {
        let mut url = random.choice(starts).unwrap().to_owned();
        url.extend((0..random.usize(1..6)).map(|_| random.choice(pieces).unwrap()));
        let reply = site.get(&url).await;
        assert!(matches!(reply.status, 200 | 301 | 404), "{url} gave {}", reply.status);
        if reply.status == 301 {
            redirects += 1;
            let location = reply.header("location");
            assert!(location.bytes().all(|byte| byte.is_ascii_graphic()), "for {url}");
            assert_eq!(base.join(location).unwrap().origin(), base.origin(), "for {url}");
        }
    }
    assert!(redirects > 2000);
}
