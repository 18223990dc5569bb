//! What never leaves a folder, whatever any setting says.

use std::sync::LazyLock;

use memchr::memmem;

use crate::Reason;

/// The most that the text of one private key takes.
pub const KEY_BYTES: usize = 16 << 10;

const HISTORIES: &[&str] = &[".git", ".hg", ".svn", ".jj", ".bzr"];
const CREDENTIALS: &[&str] = &[
    ".ssh",
    ".aws",
    ".gnupg",
    ".kube",
    ".netrc",
    ".git-credentials",
    ".pgpass",
    ".pypirc",
    ".dev.vars",
];
const SSH_KEYS: &[&str] =
    &["id_rsa", "id_dsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk"];
const KEY_STORES: &[&str] = &["p12", "pfx", "ppk", "jks", "keystore"];
const CREDENTIAL_FILES: &[&str] = &["admin-token", "kubeconfig", "sftp-config.json"];
const CREDENTIAL_ENDINGS: &[&str] =
    &[".kdbx", ".kubeconfig", ".tfstate", ".tfstate.backup", "accesskeys.csv"];
const STAGES: &[&str] = &["local", "dev", "development", "staging", "prod", "production"];
const DUMPS: &[&str] = &[
    "sql", "dump", "pgdump", "mdb", "accdb", "rdb", "bson", "bak", "backup", "old", "orig",
    "tfvars", "har",
];
const DATABASES: &[&str] = &["sqlite", "sqlite3", "db"];
const ARCHIVES: &[&str] = &["gz", "bz2", "xz", "zst", "zip", "tar", "tgz", "7z", "rar"];

pub(crate) fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|other| word.eq_ignore_ascii_case(other))
}

pub(crate) fn extension(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// Judges the name of a file or folder.
pub fn by_name(name: &str) -> Option<Reason> {
    let name = name.trim_matches(' ');
    if name.starts_with('.') {
        if name.get(..4).is_some_and(|start| start.eq_ignore_ascii_case(".env")) {
            return Some(Reason::EnvFile);
        } else if is_among(name, HISTORIES) {
            return Some(Reason::VersionControl);
        } else if is_among(name, CREDENTIALS) {
            return Some(Reason::Credentials);
        }
    }
    (is_among(name, SSH_KEYS) || is_among(extension(name), KEY_STORES))
        .then_some(Reason::PrivateKey)
}

/// Judges the name of a file. A folder of such a name is a manual's page.
pub fn by_file_name(name: &str) -> Option<Reason> {
    let name = name.to_ascii_lowercase();
    (is_among(&name, CREDENTIAL_FILES)
        || CREDENTIAL_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || name.starts_with("client_secret") && name.ends_with(".json"))
    .then_some(Reason::Credentials)
}

/// Judges a file by its first chunk. Some endings are secret unless the content shows otherwise:
/// `.key` is also a Keynote talk, `.pem` a certificate, and `.env` a Babylon.js texture.
pub fn by_start(name: &str, start: &[u8]) -> Option<Reason> {
    let is = |ending| extension(name).eq_ignore_ascii_case(ending);
    let holds = |text: &str| memmem::find(start, text.as_bytes()).is_some();
    if is("env") && !start.starts_with(b"\x86\x16") {
        return Some(Reason::EnvFile);
    }
    let is_key = if is("pem") || is("key") {
        let is_public = ["BEGIN CERTIFICATE", "PUBLIC KEY"].into_iter().any(holds);
        !start.starts_with(b"PK\x03\x04") && (!is_public || holds("PRIVATE KEY"))
    } else if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] = start {
        let text = crate::text::decode(start);
        starts_as_key(text.as_bytes()) || holds_key(text.as_bytes())
    } else {
        starts_as_key(start) || holds_key(start)
    };
    is_key.then_some(Reason::PrivateKey)
}

fn starts_as_key(bytes: &[u8]) -> bool {
    let text = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes).trim_ascii_start();
    let holds = |length: usize, word: &[u8]| {
        text[..text.len().min(length)].windows(word.len()).any(|window| window == word)
    };
    match text {
        // DER, which opens with a sequence and a version: PKCS #1 and #8, then SEC 1.
        [0x30, 0x82, _, _, 2, 1, 0, 2 | 0x30, ..]
        | [0x30, 0x81, _, 2, 1, 0, 0x30, ..]
        | [0x30, 0x2e, 2, 1, 0, 0x30, ..]
        | [0x30, 0x77, 2, 1, 1, 4, ..] => true,
        [b'-', b'-', b'-', b'-', ..] => holds(60, b"PRIVATE KEY"),
        [b'#' | b'A', ..] => holds(200, b"AGE-SECRET-KEY-1"),
        _ => text.starts_with(b"PuTTY-User-Key-File-"),
    }
}

/// Whether a whole PEM key lies anywhere in these bytes, as in a service account's JSON. Code
/// that only names the marker, and manuals that show a shortened key, hold none.
pub fn holds_key(bytes: &[u8]) -> bool {
    static MARKER: LazyLock<memmem::Finder> = LazyLock::new(|| memmem::Finder::new("PRIVATE KEY"));
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    let mut markers = MARKER.find_iter(bytes).peekable();
    while let (Some(begin), Some(&end)) = (markers.next(), markers.peek()) {
        let body = &bytes[begin..end];
        if body.len() < KEY_BYTES
            && memmem::find(&bytes[begin.saturating_sub(30)..begin], b"-BEGIN ").is_some()
            && memmem::find(body, b"...").is_none()
            && body[..body.len().min(300)].split(|byte| !is_base64(byte)).any(|run| run.len() >= 48)
        {
            return true;
        }
    }
    false
}

/// Whether a file is of a kind that is seldom meant to be public: a database dump, a backup.
pub fn looks_private(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let mut stem = name.as_str();
    while is_among(extension(stem), ARCHIVES) {
        stem = &stem[..stem.len() - extension(stem).len() - 1];
    }
    let says = |words| stem.split(|c: char| !c.is_alphabetic()).any(|word| is_among(word, words));
    let is_archive = stem.len() < name.len();
    if is_among(extension(stem), DATABASES) {
        // A bare one is a program's own. A packed one was made to be downloaded, or to be kept.
        return !is_archive || says(&["backup", "backups", "dump"]);
    }
    let is_data = is_among(extension(stem), &["json", "yml", "yaml", "toml", "ini", "txt", "csv"]);
    is_among(extension(stem), DUMPS)
        || !stem.contains('.') && says(&["token", "credentials", "passwords"])
        || stem.strip_prefix("env.").is_some_and(|stage| is_among(stage, STAGES))
        || is_archive && says(&["backup", "backups", "dump", "db", "database"])
        || is_data && says(&["secret", "secrets", "credentials", "passwords"])
}
