//! Small files that people type, read as they really save them.

use std::{
    borrow::Cow,
    fs,
    io::{self, Read},
    path::Path,
};

use shiponce_protocol::{Code, Problem, Result};
use unicode_normalization::UnicodeNormalization;

/// Bytes in a settings file of any kind.
pub const SETTINGS_BYTES: usize = 4 << 20;

/// Text with `\n` for every line ending. A byte that can't be decoded becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n")
}

/// Like [`decode`], for files in which a wrong character would be a wrong setting.
pub fn decode_exactly(bytes: &[u8], file_name: &str, code: Code) -> Result<String> {
    check_size(bytes, file_name)?;
    let text = decode(bytes);
    let is_garbled = |line: &str| line.contains(['\u{fffd}', '\0']) && !is_comment(line);
    match text.lines().position(is_garbled) {
        Some(index) => Err(Problem::new(
            code,
            format!("{file_name}, line {}: this is not UTF-8 text", index + 1),
            "Save the file with the encoding UTF-8",
        )),
        None => Ok(text),
    }
}

pub fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}

/// `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    if !path.is_file() {
        return Ok(None);
    }
    let read = || -> io::Result<_> {
        let mut bytes = Vec::new();
        fs::File::open(path)?.take(SETTINGS_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    let bytes = read().map_err(|error| Problem::io(format!("read {}", path.display()), &error))?;
    check_size(&bytes, path.display())?;
    Ok(Some(bytes))
}

fn check_size(bytes: &[u8], file_name: impl std::fmt::Display) -> Result<()> {
    if bytes.len() <= SETTINGS_BYTES {
        return Ok(());
    }
    Err(Problem::new(
        Code::TooLarge,
        format!("{file_name} is larger than {} MiB", SETTINGS_BYTES >> 20),
        "Check that it is the right file: settings are far smaller",
    ))
}

/// The form in which names are compared with what people type.
pub fn composed(text: Cow<'_, str>) -> Cow<'_, str> {
    if text.is_ascii() { text } else { text.nfc().collect::<String>().into() }
}

/// `folder/name`, or just `name` in the root.
pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { [folder, name].join("/") }
}

/// A typed path as parts joined by `/`; empty for the root. `None` if it leads outside.
pub fn inner_path(typed: &str) -> Option<String> {
    let typed = typed.trim();
    if typed.starts_with(['/', '\\', '~']) || typed.get(1..2) == Some(":") {
        return None;
    }
    let mut parts = Vec::new();
    for part in typed.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
