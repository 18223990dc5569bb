//! Rules that stand in a file which is not read. Without a word, they would seem to be ignored.

use shiponce_content::{Entry, Node, Source, Tree};
use shiponce_protocol::Result;

use super::{FILE_BYTES, FILE_NAMES, REPORTED_LINES, lines};
use crate::files::range;

pub async fn report(content: &dyn Source, root: &Tree) -> Result<Vec<String>> {
    let mut report = Vec::new();
    for Entry { name, node } in &root.entries {
        let (Node::File(file), name) = (node, name.to_string()) else { continue };
        let lower = name.to_ascii_lowercase();
        // Notepad and TextEdit add these endings unasked.
        let meant = lower.trim_end_matches(".txt").trim_end_matches(".rtf");
        if FILE_NAMES.contains(&meant) && meant != name {
            report.push(format!("{name} is not applied. Save it as plain text, named {meant}"));
        } else if name == "netlify.toml" && file.size <= FILE_BYTES {
            let bytes = range::whole(content, *file).await?;
            let text = encoding_rs::UTF_8.decode(&bytes).0;
            let tables = lines(&text).filter_map(|(number, line)| {
                let kind = line.strip_prefix("[[")?.split_once("]]")?.0.trim();
                let home = FILE_NAMES.iter().find(|home| home[1..] == *kind)?;
                Some(format!("{name} line {number}: this rule is not applied. Move it to {home}"))
            });
            report.extend(tables.take(REPORTED_LINES));
        }
    }
    Ok(report)
}
