use std::process::{Command, Stdio};

use rustix::process::Signal;
use shiponce_tests::*;

#[tokio::test]
async fn ctrl_c_stops_following_and_the_waiting_press_goes_on() {
    let (server, gate) = (Server::started(&[]).await, Gate::shut());
    let (home, site) = (Home::of(server.url()), Site::gated("blog", "one", &gate));
    for (page, said, way_out) in
        [("one", "first line", "shiponce cancel"), ("two", "are next", "shiponce discard")]
    {
        site.edit(page);
        let publishing = home.start(&site, &["publish"]);
        publishing.says(said).await;
        signal(publishing.pid(), Signal::INT);
        let run = publishing.finish().await;
        assert!(
            run.code == 130 && run.stderr.contains(way_out) && run.stderr.contains("logs --follow"),
            "{run:#?}"
        );
    }
    let attached = home.start(&site, &["logs", "--follow"]);
    attached.says("first line").await;
    gate.open();
    assert_eq!(attached.finish().await.stdout.matches("last line").count(), 2);
    assert_eq!(get(server.link("blog")).await.text(), "two");
}

#[tokio::test]
async fn closed_pipe_neither_panics_nor_stops_the_publish() {
    let server = Server::started(&[]).await;
    let (home, site) = (Home::of(server.url()), Site::new("blog", "one"));
    site.build_with("seq 50000; mkdir dist; cp index.html dist");
    for arguments in [&["publish"][..], &["logs"], &["history", "--json"], &["completions", "zsh"]]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status = home
            .command(&site, arguments)
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .status();
        assert_eq!(status.unwrap().code(), Some(0), "{arguments:?}");
    }
    assert_eq!(get(server.link("blog")).await.text(), "one");
}

#[tokio::test]
async fn terminal_gets_colours_and_a_progress_bar_unless_it_asks_for_no_colour() {
    let server = Server::started(&[]).await;
    let proxy = Proxy::before(&server).await;
    let (home, site) = (Home::of(proxy.url()), Site::new("blog", "one"));
    site.write(
        "video.mp4",
        std::iter::repeat_with(|| fastrand::u8(..)).take(1 << 20).collect::<Vec<_>>(),
    );
    proxy.once("/packs", Fault::Delay(std::time::Duration::from_secs(1)));
    let on_a_terminal = |no_colour: &str| {
        let mut command = Command::new("script");
        command.args(["-qec", &format!("'{}' publish", binary("shiponce").display()), "/dev/null"]);
        command.current_dir(&site).envs(home.environment.clone()).stdin(Stdio::null());
        command.envs([("SHELL", "/bin/sh"), ("TERM", "xterm"), ("NO_COLOR", no_colour)]);
        Running::start(command).finish()
    };
    let coloured = on_a_terminal("").await.stdout;
    assert!(coloured.contains("\x1b[32m") && coloured.contains("B of 1.05 MB"), "{coloured:?}");
    let plain = on_a_terminal("1").await.stdout;
    assert!(plain.contains("Up to date") && !plain.contains('\x1b'), "{plain:?}");
}

#[tokio::test]
async fn every_command_has_an_example_and_completes() {
    let home = Home::local();
    let help = home.run(home.path(), &["--help"]).await.stdout;
    let listed = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let completions = home.run(home.path(), &["completions", "bash"]).await.stdout;
    for name in
        listed.lines().filter_map(|line| line.split_whitespace().next()).filter(|it| *it != "help")
    {
        assert!(
            home.run(home.path(), &[name, "--help"]).await.stdout.contains("Example"),
            "{name}"
        );
        assert!(completions.contains(&format!("shiponce,{name})")), "{name}");
    }
}

#[tokio::test]
async fn result_that_cannot_be_written_is_a_failure() {
    let home = Home::local();
    let full = std::fs::File::create("/dev/full").unwrap();
    let run = home.command(home.path(), &["completions", "zsh"]).stdout(full).output().unwrap();
    let said = String::from_utf8_lossy(&run.stderr);
    assert!(run.status.code() == Some(1) && said.contains("No space left"), "{run:?}");
}

#[tokio::test]
async fn bad_usage_has_a_hint_and_a_json_value_like_any_error() {
    let home = Home::local();
    let run = home.run(home.path(), &["promote", "--json"]).await;
    assert!(run.code == 2 && run.stderr.contains("\nhint: "), "{run:#?}");
    let printed: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(printed["error"]["code"], "invalid_request");
}

#[tokio::test]
async fn publish_names_a_project_above_the_current_folder_and_a_site_that_it_leaves_behind() {
    let server = Server::started(&[]).await;
    let (home, site) = (Home::of(server.url()), Site::new("blog", "one"));
    site.write("drafts/index.html", "draft");
    let link = home.publish(&site).await;
    let run = home.run(site.path().join("drafts"), &["publish", "--server", "local"]).await;
    assert!(run.stderr.contains(&format!("Publishing {}", site.path().display())), "{run:#?}");
    assert!(run.stderr.contains(&format!("{link} stays up")), "{run:#?}");
}
