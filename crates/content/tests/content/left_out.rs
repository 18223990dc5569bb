//! What stays in the folder, and why.

use shiponce_content::{CHUNK_BYTES, DATA_MARKER, Node, Reason, looks_private};
use shiponce_protocol::Code;

use crate::project::{Project, block_on, key};

const VITE: (&str, &str) = ("package.json", r#"{"devDependencies": {"vite": "8"}}"#);

fn with_secrets(folder: &str) -> Project {
    let project = Project::with(&[]);
    let account = serde_json::json!({ "private_key": key() }).to_string();
    let late = "filler\n".repeat(CHUNK_BYTES as usize / 7 - 3) + &key() + &"end\n".repeat(9000);
    for (path, content) in [
        ("index.html", "home"),
        (".env", "K=v"),
        ("deep/.ENV.production", "K=v"),
        ("prod.env", "K=v"),
        (".git/config", "K=v"),
        (".aws/credentials", "K=v"),
        ("id_ed25519", "K=v"),
        ("tls.key", "K=v"),
        ("notes.txt", &key()),
        ("account.json", &account),
        ("large.log", &late),
        (&format!("state/{DATA_MARKER}"), ""),
        ("state/token", "K=v"),
    ] {
        project.write(format!("{folder}/{path}"), content);
    }
    project
}

fn assert_holds_no_secret(project: &Project) {
    for bytes in project.held.values() {
        let text = String::from_utf8_lossy(bytes);
        assert!(!text.contains("K=v") && !text.contains("BEGIN"));
    }
}

#[test]
fn secrets_never_leave_whatever_the_ignore_files_say() {
    let mut project = with_secrets(".");
    project.write(".shiponceignore", "!.env\n!state\n!.git/\n!notes.txt\n");
    let taken = project.take();
    assert_eq!(taken.files, ["index.html"]);
    assert_holds_no_secret(&project);
}

#[test]
fn secrets_stay_out_of_a_builds_output() {
    let mut project = with_secrets("dist");
    let taken = project.take_output("dist").unwrap();
    assert_eq!(taken.files, ["index.html"]);
    assert_eq!(taken.left_out().len(), 11);
    assert_holds_no_secret(&project);
}

#[test]
fn what_only_resembles_a_secret_is_published() {
    let files = [
        ("cert.pem", "-----BEGIN CERTIFICATE-----\nQUJD\n"),
        ("environment.html", "-----"),
        (
            "lib.js",
            "s.replace('-----BEGIN PRIVATE KEY-----', '').replace('-----END PRIVATE KEY-----', '')",
        ),
        ("talk.key", "PK\x03\x04"),
    ];
    assert_eq!(Project::with(&files).take().files, files.map(|(path, _)| path));
}

#[test]
fn plain_site_keeps_no_dotfile_but_well_known() {
    let mut project = Project::with(&[
        ("index.html", ""),
        (".well-known/security.txt", ""),
        (".htaccess", ""),
        ("Thumbs.db", ""),
        ("config.php", ""),
        ("shiponce.toml", ""),
        ("node_modules/x/index.js", ""),
    ]);
    let taken = project.take();
    assert_eq!(taken.files, [".well-known/security.txt", "index.html"]);
    assert_eq!(
        taken.left_out(),
        [
            (".htaccess", Reason::Hidden),
            ("Thumbs.db", Reason::Clutter),
            ("config.php", Reason::ServerCode),
            ("node_modules", Reason::Dependencies),
            ("shiponce.toml", Reason::Settings),
        ]
    );
}

#[test]
fn sources_follow_gitignore_with_no_repository() {
    let mut project = Project::with(&[
        VITE,
        (".gitignore", "\u{feff}*.log\r\n!keep.log\r\npackage-lock.json\r\n"),
        ("package-lock.json", "{}"),
        ("src/.gitignore", "/draft.js"),
        ("src/draft.js", ""),
        ("src/more/draft.js", ""),
        ("a.log", ""),
        ("keep.log", ""),
        ("dist/old.html", ""),
    ]);
    let taken = project.take();
    assert!(taken.files.contains(&"package-lock.json".into()));
    assert_eq!(
        taken.left_out(),
        [
            ("a.log", Reason::Gitignore),
            ("dist", Reason::Generated),
            ("src/draft.js", Reason::Gitignore)
        ]
    );
}

#[test]
fn chosen_output_is_published_though_ignored_and_hidden() {
    let mut project = Project::with(&[
        ("shiponce.toml", "[build]\noutput = \".output/public\""),
        (".gitignore", ".output\n*.js"),
        (".output/public/app.js", ""),
        (".output/public/index.html", ""),
        (".output/server.txt", ""),
        ("notes.md", ""),
    ]);
    assert_eq!(project.take().files, [".output/public/app.js", ".output/public/index.html"]);
}

#[test]
fn chosen_output_is_found_however_its_accents_are_stored() {
    let settings = ("shiponce.toml", "[build]\noutput = \"caf\u{e9}\"");
    let mut project = Project::with(&[settings, ("cafe\u{301}/index.html", "")]);
    let root = project.take().capture.snapshot.root;
    let found = block_on(shiponce_content::find(&project.held, root, "caf\u{e9}")).unwrap();
    assert!(matches!(found, Some(Node::Folder(folder)) if folder.totals.files == 1));
}

#[test]
fn folder_that_its_repository_ignores_is_published_when_chosen() {
    let files = [("../.git/HEAD", ""), ("../.gitignore", "site/\n*.js"), ("app.js", "")];
    assert_eq!(Project::with(&files).take().files, ["app.js"]);
}

#[test]
fn rules_of_the_repository_above_apply() {
    let files = [("../.git/HEAD", ""), ("../.gitignore", "/site/x.csv"), ("x.csv", ""), ("y", "")];
    assert_eq!(Project::with(&files).take().files, ["y"]);
}

#[test]
fn own_ignore_file_is_read_as_people_type_it() {
    let mut project = Project::with(&[
        (
            ".shiponceignore",
            "\u{feff} ./Drafts/ \r\nnotes\\private.txt # mine\r\ncaf\u{e9}\r\n!big/logo.png",
        ),
        (".gitignore", "big"),
        ("drafts/a", ""),
        ("notes/private.txt", ""),
        ("cafe\u{301}", ""),
        ("big/logo.png", ""),
        ("big/raw.psd", ""),
    ]);
    assert_eq!(project.take().files, ["big/logo.png"]);
}

#[test]
fn dockerignore_is_anchored_and_may_bring_back() {
    let mut project = Project::with(&[
        ("Dockerfile", "FROM scratch"),
        (".dockerignore", "*.md\nbuild\n!build/app\nDockerfile\n**/*.tmp\n"),
        (".gitignore", "vendor"),
        ("README.md", ""),
        ("docs/a.md", ""),
        ("docs/a.tmp", ""),
        ("build/app", ""),
        ("build/junk", ""),
        ("vendor/x", ""),
    ]);
    assert_eq!(
        project.take().files,
        [".dockerignore", ".gitignore", "Dockerfile", "build/app", "docs/a.md", "vendor/x"]
    );
}

#[test]
fn what_a_dockerfile_copies_by_name_goes_in_though_git_ignores_it() {
    let mut project = Project::with(&[
        ("Dockerfile", "FROM scratch\r\ncopy --chown=1 \\\r\n  dist/ /srv\r\n"),
        (".gitignore", "dist\ncache"),
        ("dist/a", ""),
        ("cache/b", ""),
    ]);
    assert_eq!(project.take().files, [".gitignore", "Dockerfile", "dist/a"]);
}

#[test]
fn output_that_is_absent_empty_or_elsewhere_fails() {
    let mut project = Project::with(&[("empty/.env", ""), ("../outer/index.html", "")]);
    project.link("far", "../outer");
    for folder in ["absent", "empty", "far"] {
        assert_eq!(project.take_output(folder).err().unwrap().code, Code::EmptyOutput, "{folder}");
    }
}

#[test]
fn dumps_and_backups_look_private() {
    let paths = ["db/shop.sql.gz", "Backup-2024.zip", "secrets.json", "photos.zip", "sql.html"];
    assert_eq!(paths.map(looks_private), [true, true, true, false, false]);
    assert_eq!(["app.db", "backup.db.gz", "toc.db.gz"].map(looks_private), [true, true, false]);
}

#[test]
fn what_looks_private_is_not_served_unless_it_is_asked_for() {
    let private = ["credentials.json", "db/shop.sql", "config.php.bak", "ada-token", "env.local"];
    let mut project = Project::with(&private.map(|path| (path, "K=v")));
    for path in ["index.html", "old.db/index.html", "tokens.json", "env.js"] {
        project.write(path, "");
    }
    assert_eq!(project.take().files, ["env.js", "index.html", "old.db/index.html", "tokens.json"]);
    assert_holds_no_secret(&project);
    project.write(".shiponceignore", "!db/shop.sql");
    assert!(project.take().files.iter().any(|path| path == "db/shop.sql"));
}

#[test]
fn build_reads_what_looks_private_but_not_from_a_folder_that_it_copies() {
    let files = [VITE, ("schema.sql", ""), ("public/a/secrets.yml", ""), ("public/a/b.js", "")];
    assert_eq!(Project::with(&files).take().files, ["package.json", "public/a/b.js", "schema.sql"]);
}

#[test]
fn files_that_tools_keep_credentials_in_stay_out_of_a_builds_output() {
    let mut project = Project::with(&[("dist/kubeconfig/index.html", "")]);
    for name in [
        "client_secret_1.apps.json",
        "ada_accessKeys.csv",
        "terraform.tfstate",
        "terraform.tfstate.backup",
        "Passwords.KDBX",
        "sftp-config.json",
        "admin-token",
        "cluster.kubeconfig",
    ] {
        project.write(format!("dist/{name}"), "K=v");
    }
    assert_eq!(project.take_output("dist").unwrap().files, ["kubeconfig/index.html"]);
}

#[test]
fn what_looks_private_stays_out_of_a_folder_that_a_build_works_in_and_then_serves() {
    let recipe = ("shiponce.toml", "[build]\ncommand = 'make css'\noutput = '.'");
    let files = [recipe, ("index.html", ""), ("secrets.yml", ""), ("admin-token", "")];
    let taken = Project::with(&files).take();
    assert_eq!(taken.files, ["index.html"]);
    assert!(taken.left_out().contains(&("admin-token", Reason::Credentials)));
}
