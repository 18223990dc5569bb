//! A republish costs what changed, and never misses a change.

use std::{fs, time::Duration};

use shiponce_content::{CHUNK_BYTES, ChangeKind, Kind};

use crate::project::{Project, Taken, block_on, noise};

fn kinds(taken: &Taken) -> Vec<Kind> {
    taken.sent.iter().map(|object| object.kind).collect()
}

/// Captures once the page is old enough for the cache to trust it.
fn settle(project: &mut Project) {
    let written = project.root.join("index.html").metadata().unwrap().modified().unwrap();
    while written.elapsed().unwrap_or_default() < Duration::from_millis(100) {
        std::thread::sleep(Duration::from_millis(20));
    }
    project.take();
}

#[test]
fn one_changed_file_sends_itself_and_the_folders_above_it() {
    let mut project = Project::with(&[("a/b/c", "1"), ("a/d/e", "2"), ("index.html", "3")]);
    project.take();
    assert_eq!(kinds(&project.take()), [Kind::Snapshot]);
    project.write("a/b/c", "new");
    let trees = [Kind::Tree; 3];
    assert_eq!(kinds(&project.take()), [&[Kind::Chunk], &trees[..], &[Kind::Snapshot]].concat());
}

#[test]
fn edit_inside_a_large_file_sends_one_chunk() {
    let mut bytes = noise(4 * CHUNK_BYTES as usize);
    let mut project = Project::with(&[]);
    project.write("film.mp4", &bytes);
    project.take();
    bytes[2 * CHUNK_BYTES as usize] ^= 1;
    project.write("film.mp4", &bytes);
    assert_eq!(kinds(&project.take()), [Kind::Chunk, Kind::ChunkList, Kind::Tree, Kind::Snapshot]);
}

#[test]
fn edit_that_keeps_size_and_time_is_seen() {
    let mut project = Project::with(&[("index.html", "old")]);
    settle(&mut project);
    let page = project.root.join("index.html");
    let time = page.metadata().unwrap().modified().unwrap();
    project.write("index.html", "new");
    fs::File::options().write(true).open(&page).unwrap().set_modified(time).unwrap();
    let taken = project.take();
    assert_eq!(fs::read(project.restore(&taken).path().join("index.html")).unwrap(), b"new");
}

#[test]
fn edits_within_one_tick_of_the_clock_are_each_seen() {
    let mut project = Project::with(&[]);
    for round in 100..300 {
        project.write("index.html", round.to_string());
        assert_eq!(project.take().sent[0].bytes, round.to_string());
    }
}

#[test]
fn damaged_cache_only_costs_time() {
    let mut project = Project::with(&[("a/b", "1"), ("index.html", "2")]);
    let id = project.take().capture.id;
    project.cache.rows.values_mut().for_each(|row| row.truncate(5));
    assert_eq!(project.take().capture.id, id);
}

#[test]
fn changes_are_listed_by_path() {
    let mut project = Project::with(&[("a/gone", "1"), ("b", "2"), ("c", "3"), ("same/x", "4")]);
    let before = project.take().capture.snapshot.root;
    fs::remove_dir_all(project.root.join("a")).unwrap();
    fs::remove_file(project.root.join("b")).unwrap();
    project.write("b/now-a-folder", "5");
    project.write("c", "66");
    let after = project.take().capture.snapshot.root;
    let changes = block_on(shiponce_content::diff(&project.held, Some(before), after)).unwrap();
    assert_eq!(
        changes.iter().map(|it| (&*it.path, it.kind, it.size)).collect::<Vec<_>>(),
        [
            ("a/gone", ChangeKind::Removed, 1),
            ("b", ChangeKind::Removed, 1),
            ("b/now-a-folder", ChangeKind::Added, 1),
            ("c", ChangeKind::Changed, 2),
        ]
    );
}
