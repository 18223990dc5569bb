use crate::fixture::site;

/// Those of the files that are immutable, and those that outlive their deployment.
async fn immutable_and_kept<'a>(paths: &[&'a str]) -> (Vec<&'a str>, Vec<&'a str>) {
    let mut site = site(paths);
    let (mut immutable, mut kept) = (Vec::new(), Vec::new());
    for path in paths {
        let reply = site.get(&format!("/{path}")).await;
        assert_eq!(reply.status, 200);
        if reply.header("cache-control") == "public, max-age=31536000, immutable" {
            immutable.push(*path);
        }
    }
    site.republish(&[("index.html", "new")]);
    for path in paths {
        if site.get(&format!("/{path}")).await.status == 200 {
            kept.push(*path);
        }
    }
    (immutable, kept)
}

#[tokio::test]
async fn assets_that_bundlers_name_are_immutable_and_kept() {
    let paths = [
        "assets/index-BxK3qZ9w.js",
        "assets/index-D8b4DHJx.css",
        "assets/vendor-C-x_9TqZ.js",
        "assets/react-C4dQ9Xk1.svg",
        "assets/index-BxK3qZ9w.js.map",
        "_astro/hoisted.DeadBeef.js",
        "_next/static/chunks/main.js",
        "_app/immutable/entry/start.abcdefgh.js",
        "static/js/main.3f2a9c1b.chunk.js",
        "assets/javascripts/bundle.83f73b43.min.js",
        "css/main.min.9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08.css",
        "chunk-5FXQ3K7A.js",
    ];
    assert_eq!(immutable_and_kept(&paths).await, (paths.into(), paths.into()));
}

#[tokio::test]
async fn picture_whose_name_may_be_a_hash_is_kept_but_revalidates() {
    let paths = ["assets/react-CHdo9Xk1.svg"];
    assert_eq!(immutable_and_kept(&paths).await, (vec![], paths.into()));
}

#[tokio::test]
async fn names_that_people_choose_are_never_immutable() {
    let paths = [
        "assets/app.js",
        "assets/app-settings.js",
        "assets/Inter-SemiBold.woff2",
        "assets/photo-IMG_1234.jpg",
        "assets/style-20240131.css",
        "assets/main-12feb2024.js",
        "assets/jquery-3.7.1.min.js",
        "assets/theme-DarkMode.css",
        "assets/logo-1024x768.png",
        "assets/index-frontend.js",
        "report-3f2a9c1b.pdf",
        "post-3f2a9c1b.html",
        "_nuxt/builds/latest.json",
        "service-worker.js",
    ];
    let (immutable, kept) = immutable_and_kept(&paths).await;
    assert_eq!(immutable, [""; 0]);
    assert!(kept.iter().all(|path| path.ends_with(".js") || path.ends_with(".css")), "{kept:?}");
}

#[tokio::test]
async fn every_script_of_vite_and_webpack_is_kept_and_most_are_immutable() {
    let base64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    let mut random = fastrand::Rng::with_seed(4);
    for (start, digits, at_least) in [
        ("assets/index-", base64, 950),
        ("assets/About-", base64, 700),
        ("js/main.", "0123456789abcdef", 800),
    ] {
        let mut hash =
            || (0..8).map(|_| *random.choice(digits.as_bytes()).unwrap() as char).collect();
        let paths: Vec<_> =
            (0..1000).map(|_| [start.into(), hash(), String::from(".js")].concat()).collect();
        let paths: Vec<_> = paths.iter().map(String::as_str).collect();
        let (immutable, kept) = immutable_and_kept(&paths).await;
        assert_eq!(kept.len(), 1000, "for {start}");
        println!("{start}: {} immutable", immutable.len());
        assert!(immutable.len() > at_least, "{} of {start} are immutable", immutable.len());
    }
}
