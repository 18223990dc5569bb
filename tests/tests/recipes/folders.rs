//! Awkward folders, from the disk to the link.

use std::{
    ffi::OsStr,
    fs,
    os::unix::{ffi::OsStrExt, fs::PermissionsExt},
    process::Command,
};

use shiponce_tests::{Home, Running, Server, Site, binary, get};

use crate::{press, server_and_home};

fn encoded(name: &[u8]) -> String {
    let encode = |&byte: &u8| if byte == b'/' { "/".into() } else { format!("%{byte:02X}") };
    name.iter().map(encode).collect()
}

#[tokio::test]
async fn any_name_is_served_as_it_is_and_after_a_build() {
    let names = ["caf\u{e9}.txt", "nai\u{308}ve.txt", "a#b?c.txt", "100% a+b.txt", "日本/語.txt"];
    let names = Vec::from_iter(names.map(str::as_bytes).into_iter().chain([&b"latin\xe9.txt"[..]]));
    let (_server, home) = server_and_home(&[]).await;
    let site = Site::new("blog", "");
    for name in &names {
        site.write(OsStr::from_bytes(name), [b"\xff\0", *name].concat());
    }
    std::os::unix::fs::symlink("日本", site.path().join("latest")).unwrap();
    for is_built in [false, true] {
        if is_built {
            site.write("make", "#!/bin/sh\nmkdir .out && cp -r * .out && mv .out dist");
            fs::set_permissions(site.path().join("make"), fs::Permissions::from_mode(0o755))
                .unwrap();
            site.build_with("./make");
        }
        let url = home.publish(&site).await;
        for name in &names {
            let page = get(format!("{url}{}", encoded(name))).await;
            assert_eq!(page.bytes, [b"\xff\0", *name].concat(), "{page:?}");
        }
        assert_eq!(get(format!("{url}latest/語.txt")).await.status, 200);
    }
}

#[tokio::test]
async fn what_is_left_out_is_named_with_its_reason() {
    let (_server, home) = server_and_home(&[]).await;
    let site = Site::new("blog", "");
    std::os::unix::fs::symlink("..", site.path().join("above")).unwrap();
    std::os::unix::fs::symlink("absent", site.path().join("broken")).unwrap();
    let said = press(&home, &site, "published").await.stderr;
    for (name, reason) in [("above", "leads outside"), ("broken", "leads nowhere")] {
        assert!(said.lines().any(|line| line.contains(name) && line.contains(reason)), "{said}");
    }
}

#[tokio::test]
async fn wide_and_deep_folder_builds_under_a_low_limit_of_open_files() {
    let limited = ["sh", "-c", "ulimit -n 64 && exec \"$@\"", "sh"];
    let mut server = Server::stopped(&[]);
    server.wrapper = limited.map(String::from).into();
    server.start().await;
    let (home, site) = (Home::of(server.url()), Site::empty("blog"));
    let deep = format!("{}page.txt", "d/".repeat(100));
    site.write(format!("src/{deep}"), "deep");
    (0..2000).for_each(|number| {
        site.write(format!("src/{}/{number}", number % 200), number.to_string())
    });
    site.build_with("mv src dist");
    let mut publish = Command::new(limited[0]);
    publish.args(&limited[1..]).arg(binary("shiponce")).args(crate::PUBLISH);
    publish.current_dir(&site).envs(home.environment.clone());
    Running::start(publish).finish().await.ended("published", 0);
    assert_eq!(get(server.link("blog") + &deep).await.text(), "deep");
    assert_eq!(get(server.link("blog") + "199/1999").await.text(), "1999");
}
