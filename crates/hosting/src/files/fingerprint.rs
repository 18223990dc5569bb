//! Telling from its path whether a file is named after its content.
//!
//! The two mistakes differ. A file that is wrongly immutable is stale in browsers for a year, and
//! no publish can mend it. A script that is wrongly dropped blanks the tabs that are open. So only
//! `Certain` is immutable, while `Likely` is enough to be kept after a publish.

use super::media::{CODE, PICTURES_AND_FONTS, is_among, is_html};
use crate::path::SitePath;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fingerprint {
    None,
    Likely,
    Certain,
}

/// Frameworks put nothing but fingerprinted files in these.
const OWNED_FOLDERS: [&str; 4] = ["/_astro/", "/_next/static/", "/_app/immutable/", "/_nuxt/"];
const SHORT_HASH: usize = 8;
const HEX_LENGTHS: [usize; 9] = [8, 10, 12, 16, 20, 32, 40, 64, 128];

impl Fingerprint {
    pub fn of(path: &SitePath) -> Self {
        let text = path.to_string();
        if is_html(path) || path.trailing_slash || text.ends_with("/builds/latest.json") {
            return Self::None;
        }
        let name = text.rsplit('/').next().unwrap_or_default();
        let Some((mut stem, extension)) = name.trim_end_matches(".map").rsplit_once('.') else {
            return Self::None;
        };
        if OWNED_FOLDERS.iter().any(|folder| text.contains(folder)) {
            return Self::Certain;
        }
        let is_code = is_among(extension, CODE);
        if !is_code && !is_among(extension, PICTURES_AND_FONTS) {
            return Self::None;
        }
        for ending in [".min", ".chunk", ".bundle"] {
            stem = stem.trim_end_matches(ending);
        }
        let last_word = stem.rsplit_once(['.', '-']).map_or("", |(_, word)| word);
        // A base64 hash may itself hold a dash, so it is found by its length.
        let (base, short) = match stem.split_at(stem.len().saturating_sub(SHORT_HASH)) {
            (base, short) if base.ends_with(['.', '-']) && !short.contains('.') => (base, short),
            _ => ("", ""),
        };
        let looks_random = match base {
            // Vite's name for an entry point, which people seldom follow with eight characters.
            "index-" if is_code => oddities(short) >= 1 || is_jumbled(short),
            _ => oddities(short) >= if is_code { 2 } else { 3 },
        };
        // Vite puts its output here. Any eight letters may be one of its hashes.
        let in_assets = text.contains("/assets/") && !short.is_empty();
        if is_hex_hash(last_word, is_code)
            || (is_code && is_base32_hash(short))
            || (in_assets && looks_random)
        {
            Self::Certain
        } else if (is_code && [short, last_word, stem].into_iter().any(may_be_hash))
            || (in_assets && (is_code || oddities(short) >= 1 || is_jumbled(short)))
        {
            Self::Likely
        } else {
            Self::None
        }
    }
}

fn may_be_hash(word: &str) -> bool {
    let is_hex = word.len() >= SHORT_HASH && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_short = word.len() == SHORT_HASH
        && !word.contains('.')
        && word.bytes().any(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    is_hex || is_short
}

/// Whether it has more capitals, or more digits among its letters, than two words would.
fn is_jumbled(word: &str) -> bool {
    let capitals = word.bytes().filter(u8::is_ascii_uppercase).count();
    (capitals >= 3 && word.bytes().any(|byte| byte.is_ascii_lowercase())) || turns(word) >= 3
}

/// How often letters and digits take turns. In a date or a version they hardly do.
fn turns(word: &str) -> usize {
    word.as_bytes()
        .windows(2)
        .filter(|two| two[0].is_ascii_digit() != two[1].is_ascii_digit())
        .count()
}

/// As webpack, Parcel, Hugo and MkDocs write them.
fn is_hex_hash(word: &str, is_code: bool) -> bool {
    let may_be_date = word.len() <= 10 && (word.contains("feb") || word.contains("dec"));
    HEX_LENGTHS.contains(&word.len())
        && word.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
        && turns(word) >= if is_code { 2 } else { 3 }
        && !may_be_date
}

/// As esbuild writes them.
fn is_base32_hash(word: &str) -> bool {
    word.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'2'..=b'7')) && turns(word) >= 3
}

/// For the base64 hashes of Vite and Rollup: how many runs of letters can't be words. `SemiBold`
/// has none, and `BxK3qZ9w` has five.
fn oddities(word: &str) -> usize {
    let bytes = word.as_bytes();
    if !bytes.iter().any(u8::is_ascii_uppercase) || !bytes.iter().any(u8::is_ascii_lowercase) {
        return 0;
    }
    let is_vowel = |letter: &u8| b"aeiouy".contains(letter);
    let is_word = |run: &[u8]| match &run.to_ascii_lowercase()[..] {
        run @ [first, second, ..] if run.iter().any(is_vowel) => {
            is_vowel(first) || is_vowel(second) || *first == b's' || b"hlr".contains(second)
        }
        _ => false,
    };
    bytes
        .split(|byte| !byte.is_ascii_alphabetic())
        .flat_map(|run| {
            run.chunk_by(|one, next| one.is_ascii_uppercase() || next.is_ascii_lowercase())
        })
        .filter(|run| !is_word(run))
        .count()
}
