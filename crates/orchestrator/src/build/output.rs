//! Finding what a build made, and storing it.

use std::{
    collections::HashSet,
    fs,
    io::{BufWriter, Write},
    path::Path,
};

use shiponce_content::{
    Folder, LeftOut,
    pack::{self, PackFile},
};
use shiponce_protocol::{Code, Hash, Problem, Result, USUAL_OUTPUTS};

use super::{
    bench::Bench,
    listing::{self, Listing},
};
use crate::{Work, scratch};

/// So many of the files that were left out are named in the log.
const NAMED: usize = 100;

/// What the usual output folders hold. Some are sources too, as `public` often is.
pub struct Candidates(Vec<Listing>);

impl Candidates {
    pub async fn survey(bench: &Bench<'_>) -> Result<Self> {
        let names = if bench.recipe.output.is_none() { USUAL_OUTPUTS } else { &[] };
        let folder = bench.folder.clone();
        let list = move |name: &&str| listing::list(&folder.join(name), None);
        bench.work.blocking(move || Ok(Self(names.iter().map(list).collect()))).await
    }

    pub fn first_written_since(&self, before: &Self) -> Option<String> {
        let mut pairs = before.0.iter().zip(&self.0);
        let index =
            pairs.position(|(before, after)| listing::written(before, after).next().is_some())?;
        Some(USUAL_OUTPUTS[index].to_owned())
    }
}

pub struct Stored {
    pub root: Folder,
    pub left_out: Vec<LeftOut>,
}

pub async fn store(bench: &mut Bench<'_>, name: &str) -> Result<Stored> {
    let work = bench.work;
    work.step("Store");
    let folder = bench.inside(name)?;
    if !scratch::is_folder(&folder) {
        return Err(empty(name));
    }
    bench.clear_dependencies_from(&folder);
    let (within, spool) = (bench.folder.clone(), work.shared.scratch.loose());
    let capturing = move || {
        let (stored, pack) = capture(&folder, &within, &spool.0)?;
        Ok((stored, pack, spool))
    };
    let (stored, pack, _spool) = work.blocking(capturing).await?;
    if !name.is_empty() {
        work.note(format!("The output is in {name}"));
    }
    for LeftOut { path, reason } in stored.left_out.iter().take(NAMED) {
        work.note(format!("Left out {path}: {reason}"));
    }
    if stored.left_out.len() > NAMED {
        work.note(format!("Left out {} more", stored.left_out.len() - NAMED));
    }
    if stored.root.totals.files == 0 {
        return Err(empty(name));
    }
    put(work, pack).await?;
    Ok(stored)
}

fn capture(folder: &Path, within: &Path, spool: &Path) -> Result<(Stored, PackFile)> {
    let failed = |error| Problem::io("pack the build's output", &error);
    let mut writer = BufWriter::with_capacity(1 << 20, fs::File::create(spool).map_err(failed)?);
    let capture = shiponce_content::capture_output(folder, within, &mut writer)?;
    writer.flush().map_err(failed)?;
    let stored = Stored { root: capture.snapshot.root, left_out: capture.left_out };
    Ok((stored, PackFile::open(spool).map_err(failed)?))
}

async fn put(work: &Work, mut pack: PackFile) -> Result<()> {
    let content = work.content();
    for mut batch in pack::batches(std::mem::take(&mut pack.records)) {
        let hashes: Vec<Hash> = batch.iter().map(|record| record.hash).collect();
        let mut missing: HashSet<Hash> = content.missing(&hashes).await?.into_iter().collect();
        batch.retain(|record| missing.remove(&record.hash));
        if batch.is_empty() {
            continue;
        }
        let cutting = move || match pack.cut(&batch) {
            Ok(bytes) => Ok((pack, bytes)),
            Err(error) => Err(Problem::io("read the build's output", &error)),
        };
        let bytes;
        (pack, bytes) = work.blocking(cutting).await?;
        content.put_pack(bytes).await?;
    }
    Ok(())
}

pub fn describe(root: Folder) -> String {
    let (files, bytes) = (root.totals.files, root.totals.bytes);
    let size = match bytes {
        0..1_000 => format!("{bytes} B"),
        1_000..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    };
    format!("{files} {}, {size}", if files == 1 { "file" } else { "files" })
}

const NAME_THE_OUTPUT: &str = "Set `output` under [build] in shiponce.toml to the folder that holds the site. What is live has not changed";

pub fn empty(name: &str) -> Problem {
    let (message, hint) = match name {
        "" => (
            "The project holds no file to publish".into(),
            "Add an index.html, or check what the ignore rules leave out. What is live has not changed",
        ),
        _ => (
            format!("The output folder \"{name}\" is missing, or holds no file to publish"),
            NAME_THE_OUTPUT,
        ),
    };
    Problem::new(Code::EmptyOutput, message, hint)
}

pub fn none_written() -> Problem {
    let message = format!("The build wrote nothing to any of {}", USUAL_OUTPUTS.join(", "));
    Problem::new(Code::EmptyOutput, message, NAME_THE_OUTPUT)
}
