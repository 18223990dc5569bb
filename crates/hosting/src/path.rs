//! The path of a URL, as the names of folders and a file.

use std::{borrow::Cow, fmt};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use unicode_normalization::UnicodeNormalization;

const NOT_IN_A_SEGMENT: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'/')
    .add(b'<')
    .add(b'>')
    .add(b'?')
    .add(b'\\')
    .add(b'`');

#[derive(Clone, Debug, Default)]
pub struct SitePath {
    /// Decoded, and never empty. They need not be UTF-8.
    pub names: Vec<Vec<u8>>,
    pub trailing_slash: bool,
}

impl SitePath {
    /// Splits before it decodes, so `%2F` never separates names.
    pub fn parse(path: &str) -> Self {
        let segments = path.split('/').filter(|segment| !segment.is_empty());
        Self {
            names: segments.map(|segment| percent_decode_str(segment).collect()).collect(),
            trailing_slash: path.ends_with('/'),
        }
    }

    /// The segments in the one spelling that rules are matched in.
    pub fn spelled(&self) -> Vec<String> {
        self.names.iter().map(|name| spell(name)).collect()
    }

    /// In lower case, and without the dot.
    pub fn extension(&self) -> Option<String> {
        let name = String::from_utf8_lossy(self.names.last()?);
        Some(name.rsplit_once('.')?.1.to_ascii_lowercase())
    }
}

/// Starts with exactly one slash, so no browser can take it for another host.
impl fmt::Display for SitePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for name in &self.names {
            write!(f, "/{}", percent_encode(name, NOT_IN_A_SEGMENT))?;
        }
        f.write_str(if self.trailing_slash || self.names.is_empty() { "/" } else { "" })
    }
}

/// One spelling for all the ways to write a name: composed, then percent-encoded.
pub fn spell(name: &[u8]) -> String {
    percent_encode(&composed(name), NOT_IN_A_SEGMENT).to_string()
}

/// macOS tends to store `é` as two characters, while keyboards type it as one.
pub fn composed(name: &[u8]) -> Cow<'_, [u8]> {
    match str::from_utf8(name) {
        Ok(text) if !text.is_ascii() => text.nfc().collect::<String>().into_bytes().into(),
        _ => name.into(),
    }
}

pub fn is_dotted(name: &[u8]) -> bool {
    name.starts_with(b".") && name != b".well-known"
}
