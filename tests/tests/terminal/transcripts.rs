use std::fmt::Write;

use shiponce_tests::*;

struct Transcript {
    home: Home,
    site: Site,
    text: String,
}

impl Transcript {
    fn new(home: Home) -> Self {
        Self { home, site: Site::new("blog", "one"), text: String::new() }
    }

    /// Lines of standard output are marked `|`, and those of standard error `!`.
    async fn run(&mut self, lines: &[&str]) {
        for line in lines {
            let run = self.home.run(&self.site, &line.split(' ').collect::<Vec<_>>()).await;
            writeln!(self.text, "$ shiponce {line}").unwrap();
            for (mark, printed) in [('!', run.stderr), ('|', run.stdout)] {
                printed.lines().for_each(|line| {
                    self.text += format!("{mark} {line}\n").replace(" \n", "\n").as_str()
                });
            }
            writeln!(self.text, "exit {}\n", run.code).unwrap();
        }
    }

    fn check(self, name: &str) {
        let text = self.text.replace(self.site.path().to_str().unwrap(), "FOLDER");
        let filters = vec![
            (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "ID"),
            (r"[0-9a-f]{32,64}", "HASH"),
            (r"(localhost|127\.0\.0\.1):\d+", "$1:PORT"),
            (r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", "TIME"),
            (r" +\d+\.\ds", " SECONDS"),
            (r#""(\w*at|usual_ms|pid)":\d+"#, r#""$1":N"#),
            (r"\S+, from a terminal on \S+", "SOMEONE"),
            (r#""name":"[^"]*","machine":"[^"]*""#, r#""name":"NAME","machine":"MACHINE""#),
            (shiponce_protocol::VERSION, "VERSION"),
        ];
        insta::with_settings!({ filters => filters, omit_expression => true, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!(name, text);
        });
    }
}

#[tokio::test]
async fn life_of_a_site() {
    let server = Server::started(&[]).await;
    // No real browser is opened: the launcher is a program that only succeeds.
    let launchers = Site::empty("launchers");
    std::os::unix::fs::symlink("/bin/true", launchers.path().join("xdg-open")).unwrap();
    let mut it = Transcript::new(Home::of(server.url()).with("PATH", launchers.path()));
    it.site.write(".env", "KEY=1");
    it.site.write("backup.sql", "");
    it.run(&["status", "publish --dry-run", "status --json"]).await;
    std::fs::remove_file(it.site.path().join("backup.sql")).unwrap();
    it.run(&["publish", "publish --json", "status", "status --json", "logs", "open"]).await;
    it.site.edit("two");
    it.run(&[
        "publish --dry-run",
        "publish --dry-run --json",
        "publish --preview",
        "promote 2",
        "rollback",
    ])
    .await;
    it.run(&[
        "rename Journal",
        "link journal",
        "unpublish",
        "open",
        "history",
        "sync",
        "sync --json",
    ])
    .await;
    it.check("life");
}

#[tokio::test]
async fn mistakes() {
    let server = Server::started(&[]).await;
    let mut it = Transcript::new(Home::of(server.url()));
    Home::of(server.url()).publish(&Site::new("blog", "theirs")).await;
    it.run(&[
        "publish missing",
        "publish --slug my_blog",
        "publish --slug a --app b",
        "publish --app nobody",
    ])
    .await;
    it.run(&[
        "publish",
        "publish --json",
        "status",
        "discard",
        "publish --slug mine",
        "publish --slug other",
    ])
    .await;
    it.run(&[
        "cancel",
        "discard",
        "rollback",
        "promote 7",
        "rename blog",
        "logs --app-logs",
        "logout",
    ])
    .await;
    it.run(&["login http://ship.example.com", "launch"]).await;
    it.site.build_with("echo 'error: no such page' && exit 3");
    it.run(&["publish", "status"]).await;
    it.site.write("shiponce.toml", "[build]\ncomand = \"make\"\n");
    it.run(&["publish --json"]).await;
    it.check("mistakes");
}

#[tokio::test]
async fn variables() {
    let server = Server::started(&[]).await;
    let mut it = Transcript::new(Home::of(server.url()));
    it.site.write(".env.production", "\u{feff}export A=x#y\r\nB='pa$$word'\r\n");
    it.site.write(".env.broken", "A=1\nB=\"hunter2\n");
    it.run(&[
        "env set KEY=a=b --previews",
        "env import .env.production",
        "env list",
        "env unset A --json",
    ])
    .await;
    it.run(&[
        "env import .env.broken",
        "env import nowhere",
        "env set hunter2",
        "env set 1A=x",
        "env unset Z",
    ])
    .await;
    it.check("variables");
}

#[tokio::test]
async fn offline() {
    let mut server = Server::stopped(&[]);
    let mut it = Transcript::new(Home::of(server.url()));
    it.run(&["publish", "publish --json", "status", "sync", "discard", "publish --detach"]).await;
    server.start().await;
    it.run(&["sync", &format!("login {}", server.url()), "logout --json"]).await;
    it.text = it.text.replace(&server.url(), "SERVER");
    it.check("offline");
}

#[tokio::test]
async fn local_server_and_help() {
    let mut it = Transcript::new(Home::local());
    it.run(&[
        "local status",
        "local start",
        "local status --json",
        "local stop --json",
        "publish --help",
    ])
    .await;
    it.check("local");
}
