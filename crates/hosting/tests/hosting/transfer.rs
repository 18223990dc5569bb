use std::io::Read;

use futures_util::StreamExt;

use crate::fixture::{Reply, TestSite, site};

fn noise(size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    fastrand::Rng::with_seed(3).fill(&mut bytes);
    bytes
}

#[tokio::test]
async fn media_types_are_those_that_browsers_insist_on() {
    for (name, expected) in [
        ("a.HTML", "text/html; charset=utf-8"),
        ("a.css", "text/css; charset=utf-8"),
        ("a.js", "text/javascript; charset=utf-8"),
        ("a.mjs", "text/javascript; charset=utf-8"),
        ("a.txt", "text/plain; charset=utf-8"),
        ("a.json", "application/json"),
        ("a.js.map", "application/json"),
        ("a.webmanifest", "application/manifest+json"),
        ("a.wasm", "application/wasm"),
        ("a.svg", "image/svg+xml"),
        ("a.avif", "image/avif"),
        ("a.webp", "image/webp"),
        ("a.woff", "font/woff"),
        ("a.woff2", "font/woff2"),
        ("a.ttf", "font/ttf"),
        ("a.mp4", "video/mp4"),
        ("a.m4a", "audio/mp4"),
        ("a.vtt", "text/vtt; charset=utf-8"),
        ("a.pdf", "application/pdf"),
        ("a.xml", "application/xml"),
        ("a.tar.gz", "application/gzip"),
        ("a.unheard-of", "application/octet-stream"),
        (".well-known/apple-app-site-association", "application/json"),
    ] {
        let reply = site(&[name]).get(&format!("/{name}")).await;
        assert_eq!(reply.header("content-type"), expected, "for {name}");
        assert_eq!(reply.header("x-content-type-options"), "nosniff");
    }
}

#[tokio::test]
async fn head_has_the_headers_of_get_and_no_body() {
    let site = TestSite::of(&[("a.css", "a{}".repeat(500)), ("empty", String::new())]);
    for url in ["/a.css", "/empty", "/gone"] {
        let headers = [("accept-encoding", "gzip")];
        let head = Reply::read(site.open("HEAD", url, &headers).await).await;
        let get = site.ask(url, &headers).await;
        assert_eq!((head.status, &head.headers, head.body.len()), (get.status, &get.headers, 0));
        assert_eq!(head.header("content-length"), get.body.len().to_string());
    }
}

#[tokio::test]
async fn ranges_are_clamped_refused_or_ignored_as_http_says() {
    let site = TestSite::of(&[("a.txt", "0123456789")]);
    for (range, expected, stated) in [
        ("bytes=2-4", "206 234", "bytes 2-4/10"),
        ("bytes=7-", "206 789", "bytes 7-9/10"),
        ("bytes=-2", "206 89", "bytes 8-9/10"),
        ("bytes=-99", "206 0123456789", "bytes 0-9/10"),
        ("bytes=8-18446744073709551615", "206 89", "bytes 8-9/10"),
        ("bytes=10-", "416", "bytes */10"),
        ("bytes=-0", "416", "bytes */10"),
        ("bytes=4-2", "200 0123456789", ""),
        ("bytes=0-1,4-5", "200 0123456789", ""),
        ("lines=1-2", "200 0123456789", ""),
    ] {
        let reply = site.ask("/a.txt", &[("range", range)]).await;
        assert_eq!((&*reply.summary(), reply.header("content-range")), (expected, stated));
    }
}

#[tokio::test]
async fn resumed_download_is_never_joined_to_another_version() {
    let mut site = TestSite::of(&[("a.zip", "old bytes")]);
    let etag = site.get("/a.zip").await.header("etag").to_owned();
    let resume = [("range", "bytes=4-"), ("if-range", &*etag)];
    assert_eq!(site.ask("/a.zip", &resume).await.summary(), "206 bytes");
    site.republish(&[("a.zip", "new bytes")]);
    assert_eq!(site.ask("/a.zip", &resume).await.summary(), "200 new bytes");
    assert_eq!(site.ask("/a.zip", &[("if-match", &etag)]).await.status, 412);
}

#[tokio::test]
async fn any_range_of_a_large_file_has_its_bytes() {
    const MIB: usize = 1 << 20;
    let bytes = noise(3 * MIB + 5);
    let site = TestSite::of(&[("film.mp4", &bytes)]);
    assert!(site.get("/film.mp4").await.body == bytes);
    let edges = [0, 1, MIB - 1, MIB, MIB + 1, 3 * MIB - 1, 3 * MIB, 3 * MIB + 4];
    for (index, first) in edges.into_iter().enumerate() {
        for &last in &edges[index..] {
            let reply = site.ask("/film.mp4", &[("range", &format!("bytes={first}-{last}"))]).await;
            assert!(reply.body == bytes[first..=last], "for {first}-{last}");
            assert_eq!(reply.header("content-length"), reply.body.len().to_string());
        }
    }
}

#[tokio::test]
async fn large_file_is_read_only_as_fast_as_it_is_taken() {
    let site = TestSite::of(&[("log.txt", vec![b'a'; 20 << 20])]);
    let response = site.open("GET", "/log.txt", &[("accept-encoding", "br")]).await;
    let before = site.content.reads();
    assert_eq!(before, 2, "the folder and the list of chunks");
    let mut body = response.into_body().into_data_stream();
    for taken in 1..=3 {
        assert_eq!(body.next().await.unwrap().unwrap().len(), 1 << 20);
        assert_eq!(site.content.reads(), before + taken);
    }
    site.content.objects.lock().unwrap().clear();
    assert!(body.next().await.unwrap().is_err(), "a lost chunk must not look like the end");
}

#[tokio::test]
async fn text_is_compressed_as_the_visitor_prefers() {
    let text = "function a() {}\n".repeat(200);
    let site = TestSite::of(&[("a.js", &text), ("a.png", &text)]);
    let mut etags = std::collections::HashSet::new();
    for (accepted, expected) in [
        ("gzip, deflate, br, zstd", "br"),
        ("GZIP", "gzip"),
        ("br;q=0.5, gzip", "gzip"),
        ("br; q=0, *", "gzip"),
        ("gzip;q=0", ""),
        ("identity", ""),
    ] {
        let reply = site.ask("/a.js", &[("accept-encoding", accepted)]).await;
        assert_eq!(reply.header("content-encoding"), expected, "for {accepted}");
        assert_eq!(reply.header("vary"), "Accept-Encoding");
        let mut decoder: Box<dyn Read> = match expected {
            "br" => Box::new(brotli::Decompressor::new(&reply.body[..], 4096)),
            "gzip" => Box::new(flate2::read::GzDecoder::new(&reply.body[..])),
            _ => Box::new(&reply.body[..]),
        };
        assert_eq!(std::io::read_to_string(&mut decoder).unwrap(), text);
        etags.insert(reply.header("etag").to_owned());
    }
    assert_eq!(etags.len(), 3, "each encoding has a tag of its own");
    assert_eq!(site.ask("/a.png", &[("accept-encoding", "br")]).await.body, text);
    let part = site.ask("/a.js", &[("accept-encoding", "br"), ("range", "bytes=0-7")]).await;
    assert_eq!(part.summary(), "206 function");
}
