//! Which values are secret, and the forms in which programs print them.

use base64::{Engine, engine::general_purpose::STANDARD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// Text shorter than this would be found by chance.
const SHORTEST: usize = 6;
/// A longer value is no credential that a request carries, and its encodings would fill memory.
const LONGEST_ENCODED: usize = 8 << 10;

const STRICT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
/// What RFC 3986, Python's `quote`, `encodeURIComponent` and forms escape.
const URL_ESCAPES: [&AsciiSet; 4] = [
    STRICT,
    &STRICT.remove(b'/'),
    &STRICT.remove(b'!').remove(b'*').remove(b'\'').remove(b'(').remove(b')'),
    &STRICT.remove(b'*').add(b'~'),
];

/// Settings rather than secrets. Hiding them would only make logs unreadable.
const COMMON_VALUES: &[&str] = &[
    "true",
    "false",
    "null",
    "none",
    "enabled",
    "disabled",
    "default",
    "production",
    "development",
    "staging",
    "preview",
    "localhost",
    "verbose",
    "warning",
];

/// Whether a variable's name says that it holds a credential.
pub fn names_a_credential(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    !name.ends_with("_SOCK")
        && (["TOKEN", "SECRET", "PASSW", "CREDENTIAL"].iter().any(|word| name.contains(word))
            || name.split('_').any(|word| matches!(word, "KEY" | "PASS" | "PIN" | "AUTH")))
}

/// The password in `scheme://user:password@host`.
pub fn password_in_url(value: &str) -> Option<&str> {
    let authority = value.split_once("://")?.1.split('/').next()?;
    Some(authority.rsplit_once('@')?.0.split_once(':')?.1)
}

pub fn printed_forms(name: &str, value: &str) -> Vec<String> {
    let value = value.trim();
    let shortest = if names_a_credential(name) { 4 } else { SHORTEST };
    let is_common = |text: &str| COMMON_VALUES.iter().any(|word| word.eq_ignore_ascii_case(text));
    if value.len() < shortest || is_common(value) {
        return Vec::new();
    }
    let json = serde_json::Value::from(value).to_string();
    let mut forms = vec![
        value.to_owned(),
        value.split_whitespace().collect::<Vec<_>>().join(" "),
        json[1..json.len() - 1].to_owned(),
    ];
    let mut parts: Vec<String> = value.lines().map(|line| line.trim().into()).collect();
    if let Some(password) = password_in_url(value) {
        parts.extend([password.into(), percent_decode_str(password).decode_utf8_lossy().into()]);
    }
    if value.len() <= LONGEST_ENCODED {
        let in_urls = URL_ESCAPES.map(|escapes| utf8_percent_encode(value, escapes).to_string());
        forms.extend(in_urls.into_iter().flat_map(|form| [form.replace("%20", "+"), form]));
        let for_urls = |form: &str| form.replace('+', "-").replace('/', "_");
        parts.extend(in_base64(value).flat_map(|form| [for_urls(&form), form]));
    }
    forms.extend(parts.into_iter().filter(|part| part.len() >= SHORTEST && !is_common(part)));
    forms
}

/// The value alone, and inside a longer text such as `user:password`. There it may start at any of
/// three places in a group of bytes, and only the characters that it alone decides are known.
fn in_base64(value: &str) -> impl Iterator<Item = String> {
    let inside = (0..3).map(move |before: usize| {
        let text = STANDARD.encode([&[0; 2][..before], value.as_bytes()].concat());
        text[(before * 8).div_ceil(6)..(before + value.len()) * 8 / 6].to_owned()
    });
    inside.chain([STANDARD.encode(value)])
}
