//! `.env` files, and what a site gets of them.

use shiponce_content::parse_env;

use crate::project::Project;

#[test]
fn values_are_read_literally() {
    for (file, expected) in [
        ("K=x#y", "x#y"),
        ("K=abc==", "abc=="),
        ("K=pa$$word${HOME}", "pa$$word${HOME}"),
        ("K=x # a comment", "x"),
        ("K=#fff", "#fff"),
        ("K=", ""),
        ("\u{feff}# note\r\n\r\n  export K = \"a b\" # c\r\n", "a b"),
        ("K='it\\n\"is\"'", "it\\n\"is\""),
        ("K=\"one\\ntwo \\\"3\\\"\"", "one\ntwo \"3\""),
        ("K=\"one\r\ntwo\"\r\n", "one\ntwo"),
        ("K=C:\\new\\folder", "C:\\new\\folder"),
        ("K=old\nK=new", "new"),
    ] {
        let variables = Vec::from_iter(parse_env(file.as_bytes(), ".env").unwrap());
        assert_eq!(variables, [("K".into(), expected.into())], "{file}");
    }
}

#[test]
fn error_gives_the_line_and_never_the_value() {
    for line in
        [&b"hunter2"[..], b"K=\"hunter2", b"my hunter2=x", b"K='hunter2'x", b"K=hunter2\xe9"]
    {
        let problem = parse_env(&[b"A=1\r\n\r\n", line].concat(), ".env").unwrap_err();
        assert!(problem.message.starts_with(".env, line 3: "), "{problem}");
        assert!(!format!("{problem:?}").contains("hunter2"), "{problem}");
    }
}

#[test]
fn public_variables_are_taken_and_the_others_named() {
    let mut project = Project::with(&[
        ("package.json", r#"{"devDependencies": {"vite": "8"}}"#),
        (
            ".env",
            "VITE_API=https://old\nVITE_NAME=Shop\nPUBLIC_CDN=https://cdn\nDB_PASSWORD=hunter2",
        ),
        (".env.local", "PUBLIC_CDN=http://localhost:3000"),
        (".env.production", "VITE_API=https://api\nNEXT_PUBLIC_V2=${VITE_API}/v2"),
        (".env.development", "VITE_API=http://dev\nVITE_DEBUG=1"),
    ]);
    let plan = project.plan().unwrap();
    assert_eq!(
        Vec::from_iter(
            plan.recipe.public_variables.iter().map(|(name, value)| format!("{name}={value}"))
        ),
        [
            "NEXT_PUBLIC_V2=https://api/v2",
            "PUBLIC_CDN=https://cdn",
            "VITE_API=https://api",
            "VITE_NAME=Shop"
        ]
    );
    assert_eq!(plan.private_variables, ["DB_PASSWORD"]);
    let before = project.take().capture.id;
    assert!(project.held.values().all(|bytes| !String::from_utf8_lossy(bytes).contains("hunter2")));
    project.write(".env.production", "VITE_API=https://new");
    assert_ne!(project.take().capture.id, before);
}

#[test]
fn public_variable_is_filled_in_as_frameworks_do() {
    for (written, expected) in [
        ("https://$HOST/a", "https://shop.example/a"),
        ("${API}/v2", "https://shop.example/api/v2"),
        ("${ABSENT:-3000} ${HOST:-other}", "3000 shop.example"),
        ("\\$HOST", "$HOST"),
        ("${VITE_A:-x} $VITE_A", "x $VITE_A"),
        ("pa$$word ${ABSENT} 5$", "pa$$word ${ABSENT} 5$"),
    ] {
        let file = format!("HOST=shop.example\nAPI=https://${{HOST}}/api\nVITE_A={written}");
        let package = ("package.json", r#"{"devDependencies": {"vite": "8"}}"#);
        let plan = Project::with(&[package, (".env", &file)]).plan().unwrap();
        assert_eq!(plan.recipe.public_variables["VITE_A"], expected);
    }
}
