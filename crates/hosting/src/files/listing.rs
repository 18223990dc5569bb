//! Finding the file that a path names.

use shiponce_content::{Entry, File, Folder, Node, Tree};
use shiponce_protocol::Result;

use super::Files;
use crate::{
    path::{SitePath, composed, is_dotted},
    rules,
};

/// What a folder shows to visitors. Hidden entries are dropped as it is built, so no spelling of
/// a path and no rewrite can reach them.
pub struct Listing {
    tree: Tree,
    /// The indexes of the entries, in the order of their folded names.
    by_folded_name: Vec<u32>,
    pub rule_files: [Option<File>; 2],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Case {
    Same,
    Any,
}

pub struct Found {
    pub file: File,
    /// The file's own path, as it is stored.
    pub path: SitePath,
    /// Whether the canonical form of the URL that was asked for ends in a slash.
    pub trailing_slash: bool,
}

fn folded(name: &[u8]) -> Vec<u8> {
    let name = composed(name);
    str::from_utf8(&name).map_or_else(|_| name.to_vec(), |text| text.to_lowercase().into_bytes())
}

impl Listing {
    pub fn new(mut tree: Tree) -> Self {
        let rule_files = rules::files_in(&tree);
        tree.entries.retain(|Entry { name, node }| {
            let is_rule_file = matches!(node, Node::File(_))
                && rules::FILE_NAMES.iter().any(|own| name.0.eq_ignore_ascii_case(own.as_bytes()));
            !is_rule_file && !is_dotted(&name.0)
        });
        let mut by_folded_name: Vec<u32> = (0..tree.entries.len() as u32).collect();
        by_folded_name.sort_by_cached_key(|&index| folded(&tree.entries[index as usize].name.0));
        Self { tree, by_folded_name, rule_files }
    }

    pub fn bytes(&self) -> usize {
        self.tree.entries.iter().map(|entry| size_of::<Entry>() + 24 + entry.name.0.len()).sum()
    }

    /// The very same bytes win over another Unicode form, which wins over another case.
    fn get(&self, name: &[u8], case: Case) -> Option<&Entry> {
        let entries = &self.tree.entries;
        if let Ok(index) = entries.binary_search_by(|entry| entry.name.0[..].cmp(name)) {
            return Some(&entries[index]);
        }
        let (key, name) = (folded(name), composed(name));
        let entry = |index: &u32| &entries[*index as usize];
        let first = self.by_folded_name.partition_point(|index| folded(&entry(index).name.0) < key);
        let rest = self.by_folded_name[first..].iter().map(entry);
        let mut alike = rest.take_while(|entry| folded(&entry.name.0) == key);
        let same_case = alike.clone().find(|entry| composed(&entry.name.0) == name);
        same_case.or_else(|| alike.next().filter(|_| case == Case::Any))
    }

    fn file(&self, name: &[u8], endings: &[&str], case: Case) -> Option<(Vec<u8>, File)> {
        endings.iter().find_map(|ending| {
            match self.get(&[name, ending.as_bytes()].concat(), case)? {
                Entry { name, node: Node::File(file) } => Some((name.0.clone(), *file)),
                _ => None,
            }
        })
    }
}

impl Files<'_> {
    /// Tries the file itself, then the page of that name, then the index of that folder.
    pub(super) async fn find(
        &self,
        root: Folder,
        path: &SitePath,
        case: Case,
    ) -> Result<Option<Found>> {
        let found = |mut names: Vec<Vec<u8>>, (name, file), trailing_slash| {
            names.push(name);
            Found { file, path: SitePath { names, trailing_slash: false }, trailing_slash }
        };
        let mut listing = self.listing(root).await?;
        let mut walked = Vec::new();
        for name in &path.names {
            if walked.len() + 1 == path.names.len()
                && let Some(file) = listing.file(name, &["", ".html", ".htm"], case)
            {
                return Ok(Some(found(walked, file, false)));
            }
            let Some(Entry { name, node: Node::Folder(folder) }) = listing.get(name, case) else {
                return Ok(None);
            };
            walked.push(name.0.clone());
            listing = self.listing(*folder).await?;
        }
        Ok(listing.file(b"index", &[".html", ".htm"], case).map(|file| found(walked, file, true)))
    }
}
