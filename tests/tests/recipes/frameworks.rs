//! Fresh projects of real frameworks, with no configuration, in a real browser.

use std::{path::Path, process::Command};

use shiponce_tests::{Home, Running, Site, get};

use crate::{browser::Browser, press};

async fn run(folder: &Path, words: &str) {
    let mut command = Command::new("sh");
    command.args(["-c", words]).current_dir(folder).stdin(std::process::Stdio::null());
    let run = Running::start(command).finish().await;
    assert_eq!(run.code, 0, "{run:#?}");
}

/// Publishes to a local server, as a new user would.
async fn publish(site: &Site, kind: &str) -> (Home, String) {
    let home = Home::local();
    let run = press(&home, site, "published").await;
    assert!(run.stderr.contains(&format!("Detected: {kind}")), "{run:#?}");
    let url = run.json()["url"].as_str().unwrap().to_owned();
    (home, url)
}

#[tokio::test]
async fn vite_app_runs_with_its_public_variables_and_rebuilds_without_installing() {
    let site = Site::empty("shop");
    run(site.path(), "npm create --yes vite@9 . -- --template vanilla --no-interactive").await;
    run(site.path(), "echo 'document.title = import.meta.env.VITE_API' >> src/main.js").await;
    site.write(".env.production", "VITE_API=https://api.example.com\r\nDB_PASSWORD=hunter2\r\n");
    let (home, url) = publish(&site, "Vite").await;
    assert!(!site.path().join("node_modules").exists() && !site.path().join("dist").exists());

    let browser = Browser::open(&format!("{url}a/deep/route")).await;
    browser.click("#counter").await;
    browser.finds("/is 1/.test(document.querySelector('#counter').textContent)").await;
    browser.finds("document.title == 'https://api.example.com'").await;
    browser.finds("[...document.images].every(image => image.naturalWidth > 0)").await;
    browser.close().await;

    site.write("public/new.txt", "new");
    let log = press(&home, &site, "published").await.stderr;
    assert!(log.contains("Nothing to install") && !log.contains("$ npm install"), "{log}");
    assert_eq!(get(format!("{url}new.txt")).await.text(), "new");
}

#[tokio::test]
async fn astro_site_has_its_pages_styles_and_scripts() {
    let site = Site::empty("journal");
    // Later versions need a newer Node than the oldest that this project builds with.
    let package = r#"{"type": "module", "scripts": {"build": "astro build"}, "dependencies": {"astro": "5"}}"#;
    site.write("package.json", package);
    site.write("src/pages/index.astro", "<a href='/about'>About</a>");
    site.write(
        "src/pages/about.astro",
        "<h1>{6 * 7}</h1><style>h1 { color: red }</style><script>document.title = 'ran'</script>",
    );
    let (_home, url) = publish(&site, "Astro").await;
    let browser = Browser::open(&url).await;
    browser.click("a").await;
    browser.finds("document.title == 'ran' && document.body.innerText.includes('42')").await;
    browser.finds("getComputedStyle(document.querySelector('h1')).color == 'rgb(255, 0, 0)'").await;
    browser.close().await;
}

#[tokio::test]
async fn eleventy_site_builds_with_no_script() {
    let site = Site::empty("notes");
    site.write("package.json", r#"{"devDependencies": {"@11ty/eleventy": "3"}}"#);
    site.write("index.md", "[First](/posts/first/)");
    site.write("posts/first.md", "---\ntitle: Hello\n---\n# {{ title }}");
    let (_home, url) = publish(&site, "Eleventy").await;
    let browser = Browser::open(&url).await;
    browser.click("a").await;
    browser.finds("document.querySelector('h1').textContent == 'Hello'").await;
    browser.close().await;
}

#[tokio::test]
async fn mkdocs_site_has_its_theme_and_search() {
    let site = Site::empty("manual");
    site.write("mkdocs.yml", "site_name: My Docs\n");
    site.write("docs/index.md", "# Welcome\n\nAbout aardvarks.");
    let (home, url) = publish(&site, "MkDocs").await;
    let browser = Browser::open(&format!("{url}?q=aardvarks")).await;
    browser.finds("getComputedStyle(document.querySelector('.navbar')).position != 'static'").await;
    browser.finds("document.querySelector('#mkdocs-search-results article')").await;
    browser.close().await;

    site.write("docs/more.md", "# More");
    assert!(press(&home, &site, "published").await.stderr.contains("Nothing to install"));
    assert!(get(format!("{url}more/")).await.text().contains("More"));
}

#[tokio::test]
async fn hugo_site_links_to_itself_and_drops_its_old_output() {
    let site = Site::empty("blog");
    run(site.path(), "hugo new site --force .").await;
    site.write("layouts/index.html", "{{ range .Site.RegularPages }}{{ .Permalink }}{{ end }}");
    site.write("layouts/_default/single.html", "{{ .Content }}");
    site.write("content/post.md", "Hello");
    site.write("public/deleted.html", "from a build by hand");
    let (_home, url) = publish(&site, "Hugo").await;
    assert_eq!(get(&url).await.text().trim(), "/post/");
    assert!(get(format!("{url}post/")).await.text().contains("Hello"));
    assert_eq!(get(format!("{url}deleted.html")).await.status, 404);
}
