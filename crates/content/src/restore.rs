//! Snapshot to folder.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use shiponce_protocol::{Code, Hash, Problem, Result, limits};

use crate::{CHUNK_BYTES, Entry, Folder, Node, Source, invalid, pack::BATCH_BYTES, platform, text};

/// Writes all that lies below `root` into `to`, which it makes. Nothing is overwritten.
pub async fn restore(source: &dyn Source, root: Folder, to: &Path) -> Result<()> {
    root.totals.check()?;
    let mut batch = Batch::default();
    tokio::fs::create_dir_all(to).await.map_err(|error| cannot_write(to, &error))?;
    let mut level = vec![(to.to_owned(), root)];
    while !level.is_empty() {
        let trees = source.trees(level.iter().map(|(_, folder)| *folder).collect()).await?;
        for ((parent, _), tree) in std::mem::take(&mut level).into_iter().zip(trees) {
            for entry in tree.entries {
                let path = parent.join(platform::file_name(&entry.name.0).ok_or_else(|| {
                    Problem::new(
                        Code::InvalidContent,
                        format!("The server's system has no file name like {:?}", entry.name),
                        "Rename the file, then publish again",
                    )
                })?);
                match entry.node {
                    Node::Folder(folder) => {
                        batch.add(source, Step::Folder(path.clone())).await?;
                        level.push((path, folder));
                    }
                    Node::File(file) => {
                        for (hash, index) in source.chunks(file).await?.into_iter().zip(0..) {
                            let size = file.size.saturating_sub(index * CHUNK_BYTES);
                            let chunk = Chunk {
                                path: path.clone(),
                                hash,
                                size: size.min(CHUNK_BYTES),
                                is_first: index == 0,
                                executable: file.executable,
                            };
                            batch.add(source, Step::Chunk(chunk)).await?;
                        }
                    }
                }
            }
        }
    }
    batch.write(source).await
}

/// What lies at `path`, whose parts are joined by `/`. The empty path is the root.
pub async fn find(source: &dyn Source, root: Folder, path: &str) -> Result<Option<Node>> {
    let mut node = Node::Folder(root);
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        let Node::Folder(folder) = node else { return Ok(None) };
        let tree = source.tree(folder).await?;
        // An accent may be typed as one character and stored as two.
        let composed = text::composed(part.into());
        let is_alike = |entry: &&Entry| text::composed(entry.name.to_string().into()) == composed;
        let alike = || tree.entries.iter().find(is_alike).map(|entry| &entry.node);
        let Some(child) = tree.get(part.as_bytes()).or_else(alike) else { return Ok(None) };
        node = *child;
    }
    Ok(Some(node))
}

enum Step {
    Folder(PathBuf),
    Chunk(Chunk),
}

struct Chunk {
    path: PathBuf,
    hash: Hash,
    size: u64,
    is_first: bool,
    executable: bool,
}

/// Steps whose bytes are fetched in one read, and fit in memory.
#[derive(Default)]
struct Batch {
    steps: Vec<Step>,
    hashes: Vec<Hash>,
    bytes: u64,
}

impl Batch {
    async fn add(&mut self, source: &dyn Source, step: Step) -> Result<()> {
        if let Step::Chunk(chunk) = &step {
            self.hashes.push(chunk.hash);
            self.bytes += chunk.size;
        }
        self.steps.push(step);
        if self.bytes >= BATCH_BYTES || self.steps.len() >= limits::HASHES_PER_REQUEST {
            std::mem::take(self).write(source).await?;
        }
        Ok(())
    }

    async fn write(self, source: &dyn Source) -> Result<()> {
        let mut contents = source.read(&self.hashes).await?.into_iter();
        let write = move || {
            self.steps.iter().try_for_each(|step| match step {
                Step::Folder(path) => fs::create_dir(path).map_err(|e| cannot_write(path, &e)),
                Step::Chunk(chunk) => chunk.write(&contents.next().unwrap_or_default()),
            })
        };
        tokio::task::spawn_blocking(write).await.map_err(Problem::internal)?
    }
}

impl Chunk {
    fn write(&self, bytes: &[u8]) -> Result<()> {
        if bytes.len() as u64 != self.size {
            return Err(invalid(format!("{} is not of its stated size", self.hash)));
        }
        let file = if self.is_first {
            platform::create(&self.path, self.executable)
        } else {
            fs::File::options().append(true).open(&self.path)
        };
        file.and_then(|mut file| file.write_all(bytes)).map_err(|e| cannot_write(&self.path, &e))
    }
}

fn cannot_write(path: &Path, error: &std::io::Error) -> Problem {
    Problem::io(format!("write {}", path.display()), error)
}
