//! `shiponce.toml`.

use shiponce_content::Overrides;
use shiponce_protocol::{Code, Container};

use crate::project::Project;

const FILE: &str =
    "slug = \"blog\"\n[build]\ncommand = \"make\"\noutput = \"web/out\"\n[serve]\nspa = true\n";

#[test]
fn file_wins_over_the_projects_settings_which_win_over_detection() {
    let project = Project::with(&[("hugo.toml", ""), ("shiponce.toml", "[build]\noutput = \"a\"")]);
    let overrides =
        Overrides { build_command: Some("make".into()), output: Some("b".into()), spa: None };
    let plan = shiponce_content::plan(&project.root, &overrides).unwrap();
    assert_eq!(
        (&*plan.recipe.build.unwrap().command, plan.recipe.output),
        ("make", Some("a".into()))
    );
    assert_eq!((plan.fixed.build_command, plan.fixed.output), (false, true));
}

#[test]
fn file_as_people_save_it_reads_as_the_clean_one() {
    let clean = Project::with(&[("shiponce.toml", FILE)]).plan().unwrap();
    assert_eq!(clean.slug.as_ref().unwrap().as_str(), "blog");
    for (name, text) in [
        ("shiponce.toml", format!("\u{feff}{}", FILE.replace('\n', " \r\n\r\n  "))),
        ("Shiponce.TOML", FILE.replace("blog", " Blog ")),
        ("shiponce.toml", FILE.replace("\"web/out\"", r"'.\web\out\'")),
    ] {
        assert_eq!(Project::with(&[(name, &text)]).plan().unwrap(), clean, "{text}");
    }
}

#[test]
fn mistake_is_named_with_its_line() {
    for (text, message, hint) in [
        ("[build]\nouput = \"dist\"", "line 2: unknown key `ouput`", "`output`"),
        ("\n[Build]", "line 2: unknown key `Build`", "lower case"),
        ("[build]\noutput = “dist”", "line 2: the quotes are curly", "straight"),
        ("[build]\noutput = \"../x\"", "line 2: the output folder \"../x\" is not inside", "dist"),
        ("[build]\noutput = \"web\\build\"", "line 2: the output folder", "`/`"),
        ("[serve]\nspa = \"yes\"", "line 2: invalid type", "take no quotes"),
        ("[container]\nport = 70000", "line 2: 70000 is not a port", "65535"),
        ("[container]\nvolumes = [\"./a:/b\"]", "line 2: the volume", "/data"),
        ("[release]\ncommand = \"x\"\nurl = \"a.b\"", "line 3: \"a.b\" is not a web", "https://"),
        ("[build]\ncommand = \"make\u{a0}site\"", "line 2: there is a special space", "plain"),
        ("```toml\n[build]\n```", "line 1: this is a Markdown fence", "Remove"),
        ("slug = \"my blog\"", "line 1: The link name", "my-blog"),
    ] {
        let problem = Project::with(&[("shiponce.toml", text)]).plan().unwrap_err();
        assert_eq!(problem.code, Code::InvalidRecipe);
        assert!(problem.message.starts_with(&format!("shiponce.toml, {message}")), "{problem}");
        assert!(problem.hint.contains(hint), "{problem:?}");
    }
}

#[test]
fn container_settings_have_one_spelling() {
    let text = "[container]\ndockerfile = \"./ops/App\"\nhealth = \"up\"\nvolumes = [\"/data/\", \"/data\"]";
    let plan = Project::with(&[("shiponce.toml", text), ("ops/App", "")]).plan().unwrap();
    let (dockerfile, health) = ("ops/App".into(), Some("/up".into()));
    let expected = Container { dockerfile, port: None, health, volumes: vec!["/data".into()] };
    assert_eq!(plan.recipe.container, Some(expected));
}
