//! What a folder is taken for.

use serde_json::json;
use shiponce_protocol::{Code, Recipe};

use crate::project::Project;

fn node(dependency: &str, script: &str, files: &[(&str, &str)]) -> Project {
    let project = Project::with(files);
    let package = json!({ "scripts": { "build": script }, "dependencies": { dependency: "1" } });
    project.write("package.json", format!("\u{feff}{package}"));
    project
}

fn recipe(project: &Project) -> Recipe {
    project.plan().unwrap().recipe
}

#[test]
fn each_kind_is_detected_with_its_command_and_output() {
    let (run, next) = ("npm run build", ("next.config.mjs", "export default { output: 'export' }"));
    let moved =
        ("vite.config.ts", "export default {\n// outDir: 'a'\nbuild: { outDir: './www' } }");
    let computed = ("vite.config.js", "export default { build: { outDir: folder } }");
    let hugo = [("config.toml", "baseURL = 'x'\npublishDir = 'docs'"), ("content/a.md", "")];
    for (project, name, command, output) in [
        (Project::with(&[("index.html", "")]), "Plain HTML", "", Some("")),
        (Project::with(&[("public/index.html", "")]), "Plain HTML", "", Some("public")),
        (node("vite", "tsc && vite build", &[]), "Vite", run, Some("dist")),
        (node("vite", "vite build", &[moved]), "Vite", run, Some("www")),
        (node("vite", "vite build", &[computed]), "Vite", run, None),
        (node("vite", "vite build --outDir=web", &[]), "Vite", run, Some("web")),
        (node("vite", "node make.js", &[]), "Build script", run, None),
        (node("astro", "astro build", &[]), "Astro", run, Some("dist")),
        (node("@11ty/eleventy", "", &[]), "Eleventy", "npm exec --no -- eleventy", Some("_site")),
        (node("next", "next build", &[next]), "Next.js static export", run, Some("out")),
        (Project::with(&[("hugo.toml", "")]), "Hugo", "hugo --baseURL /", Some("public")),
        (Project::with(&hugo), "Hugo", "hugo --baseURL /", Some("docs")),
        (
            Project::with(&[("mkdocs.yml", "site_dir: web # here")]),
            "MkDocs",
            ".venv/bin/python -m mkdocs build",
            Some("web"),
        ),
        (node("express", "tsc", &[("Dockerfile", "")]), "Dockerfile", "", None),
    ] {
        let recipe = recipe(&project);
        let found = recipe.build.unwrap_or_default().command;
        assert_eq!((&*recipe.name, &*found, recipe.output.as_deref()), (name, command, output));
    }
}

#[test]
fn package_manager_is_the_one_that_the_lockfile_names() {
    for (lockfiles, install, command) in [
        (&[][..], "npm install ", "npm run build"),
        (&["package-lock.json"], "npm ci ", "npm run build"),
        (&["package-lock.json", "pnpm-lock.yaml"], "pnpm install --frozen", "pnpm run build"),
        (&["yarn.lock"], "yarn install --frozen", "yarn run build"),
        (&["bun.lock"], "bun install --frozen", "bun run build"),
    ] {
        let project = node("esbuild", "node make.js", &[]);
        lockfiles.iter().for_each(|file| project.write(file, ""));
        let build = recipe(&project).build.unwrap();
        assert!(build.install.unwrap().command.starts_with(install), "{lockfiles:?}");
        assert_eq!(build.command, command);
    }
}

#[test]
fn single_page_fallback_is_for_apps_with_one_page() {
    let shell = ("index.html", r#"<div id="root"></div><script src="a.js"></script>"#);
    for (project, expected) in [
        (node("vite", "vite build", &[shell]), true),
        (node("vite", "vite build", &[shell, ("about.html", "")]), false),
        (node("astro", "astro build", &[]), false),
        (Project::with(&[shell]), true),
        (Project::with(&[("index.html", "<h1>Home</h1>")]), false),
    ] {
        assert_eq!(recipe(&project).spa, expected, "{}", recipe(&project).name);
    }
}

#[test]
fn server_without_a_dockerfile_is_refused_and_its_code_not_served() {
    let server = ("astro.config.mjs", "export default { output: 'server' }");
    for project in [
        node("express", "", &[("index.html", "")]),
        node("next", "next build", &[]),
        node("astro", "astro build", &[server]),
        Project::with(&[("manage.py", "")]),
    ] {
        let problem = project.plan().unwrap_err();
        assert_eq!(problem.code, Code::InvalidRecipe);
        assert!(problem.hint.contains("Dockerfile"), "{problem:?}");
    }
}

#[test]
fn folder_with_no_page_is_served_only_when_it_is_chosen() {
    let project = Project::with(&[("shop/index.html", ""), ("taxes.pdf", "")]);
    assert!(project.plan().unwrap_err().message.contains("no page"));
    project.write("shiponce.toml", "[build]\noutput = '.'");
    assert_eq!(recipe(&project).output.as_deref(), Some(""));
    for top in ["INDEX.HTM", "_redirects"] {
        assert_eq!(recipe(&Project::with(&[(top, "")])).name, "Plain HTML");
    }
}

#[test]
fn image_is_of_the_node_version_that_the_project_names() {
    for (file, content, tag) in [
        (".nvmrc", "\u{feff}# pinned\r\n V20.11.1 # why\r\n", "20.11.1"),
        (".nvmrc", "lts/*", "lts"),
        (".nvmrc", "lts/Iron", "iron"),
        (".nvmrc", "system", "22"),
        (".node-version", "24.x\n", "24"),
    ] {
        let build = recipe(&node("vite", "vite build", &[(file, content)])).build.unwrap();
        assert_eq!(build.image.unwrap(), format!("docker.io/library/node:{tag}"));
    }
}

#[test]
fn sveltekits_adapter_may_be_set_in_vites_settings() {
    let settings = "export default { adapter: adapter({ pages: 'www', fallback: 'index.html' }) }";
    let package = r#"{"devDependencies": {"@sveltejs/kit": "2", "@sveltejs/adapter-static": "3"}}"#;
    let recipe = recipe(&Project::with(&[("package.json", package), ("vite.config.ts", settings)]));
    assert_eq!((recipe.output.as_deref(), recipe.spa), (Some("www"), true));
}
