//! Whatever a folder holds comes back as it was.

use std::{
    ffi::OsStr,
    fs,
    os::unix::{ffi::OsStrExt, fs::PermissionsExt},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use proptest::{prelude::*, test_runner::RngSeed};
use shiponce_content::{CHUNK_BYTES, Kind, Reason};
use shiponce_protocol::{Code, limits};

use crate::project::{Project, noise};

const CHUNK: usize = CHUNK_BYTES as usize;

#[test]
fn any_name_comes_back_byte_for_byte() {
    let names =
        ["caf\u{e9}", "cafe\u{301}", "a#b?c%20+ d", "日本/語", "A", "a", "x\ny", "b\\c", "-"];
    let names = names.map(str::as_bytes).into_iter().chain([&b"latin\xe9/\xff"[..]]);
    let mut project = Project::with(&[]);
    names.clone().for_each(|name| project.write(OsStr::from_bytes(name), name));
    let taken = project.take();
    let copy = project.restore(&taken);
    for name in names {
        assert_eq!(fs::read(copy.path().join(OsStr::from_bytes(name))).unwrap(), name);
    }
}

#[test]
fn files_of_every_size_around_a_chunk_come_back() {
    let sizes = [0, 1, CHUNK - 1, CHUNK, CHUNK + 1, CHUNK + (16 << 10), 2 * CHUNK, 3 * CHUNK + 7];
    let mut project = Project::with(&[]);
    sizes.iter().for_each(|&size| project.write(size.to_string(), noise(size)));
    let taken = project.take();
    let copy = project.restore(&taken);
    for size in sizes {
        assert!(fs::read(copy.path().join(size.to_string())).unwrap() == noise(size), "{size}");
    }
}

#[test]
fn identical_files_are_sent_once() {
    let mut project = Project::with(&[("a", "same"), ("b/c", "same"), ("d", ""), ("e", "")]);
    let taken = project.take();
    assert_eq!(taken.files, ["a", "b/c", "d", "e"]);
    assert_eq!(taken.sent.iter().filter(|object| object.kind == Kind::Chunk).count(), 2);
}

#[test]
fn executable_bit_is_part_of_the_snapshot() {
    let mut project = Project::with(&[("run.sh", "true"), ("page", "true")]);
    let before = project.take();
    fs::set_permissions(project.root.join("run.sh"), fs::Permissions::from_mode(0o700)).unwrap();
    let after = project.take();
    assert_ne!(before.capture.id, after.capture.id);
    let copy = project.restore(&after);
    let runs = |name| copy.path().join(name).metadata().unwrap().permissions().mode() & 0o100 != 0;
    assert_eq!([runs("run.sh"), runs("page")], [true, false]);
}

#[test]
fn links_inside_work_and_the_rest_are_named() {
    let mut project = Project::with(&[("docs/a.html", "a"), (".env", "K=v"), ("../outer", "no")]);
    for (link, target) in [
        ("latest", "docs"),
        ("index.html", "docs/a.html"),
        ("dangling", "absent"),
        ("itself", "itself"),
        ("outside", "../outer"),
        ("root", "."),
        ("settings.txt", ".env"),
    ] {
        project.link(link, target);
    }
    let taken = project.take();
    assert_eq!(taken.files, ["docs/a.html", "index.html", "latest/a.html"]);
    assert_eq!(
        taken.left_out(),
        [
            (".env", Reason::EnvFile),
            ("dangling", Reason::DanglingLink),
            ("itself", Reason::LinkLoop),
            ("outside", Reason::LinkOutside),
            ("root", Reason::LinkLoop),
            ("settings.txt", Reason::EnvFile),
        ]
    );
}

#[test]
fn folders_that_link_to_each_other_are_a_loop() {
    let mut project = Project::with(&[("a/1", "1"), ("b/2", "2")]);
    project.link("a/b", "../b");
    project.link("b/a", "../a");
    let taken = project.take();
    assert_eq!(taken.files, ["a/1", "a/b/2", "b/2", "b/a/1"]);
    assert_eq!(taken.left_out(), [("a/b/a", Reason::LinkLoop), ("b/a/b", Reason::LinkLoop)]);
}

#[test]
fn socket_is_named_and_never_opened() {
    let mut project = Project::with(&[("index.html", "")]);
    let _socket = std::os::unix::net::UnixListener::bind(project.root.join("dev.sock")).unwrap();
    assert_eq!(project.take().left_out(), [("dev.sock", Reason::NotAFile)]);
}

#[test]
fn file_that_never_holds_still_gives_a_sound_snapshot() {
    let mut project = Project::with(&[("index.html", "home")]);
    let (path, done) = (project.root.join("busy"), AtomicBool::new(false));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let sizes = [10, CHUNK * 2, 0, CHUNK + 1].into_iter().cycle().take(20_000);
            for size in sizes.take_while(|_| !done.load(Relaxed)) {
                fs::write(&path, vec![size as u8; size]).unwrap();
            }
        });
        for _ in 0..20 {
            let taken = project.take();
            assert_eq!(
                fs::read(project.restore(&taken).path().join("index.html")).unwrap(),
                b"home"
            );
        }
        done.store(true, Relaxed);
    });
    project.write("busy", "last");
    let taken = project.take();
    assert_eq!(fs::read(project.restore(&taken).path().join("busy")).unwrap(), b"last");
}

#[test]
fn folder_past_a_limit_is_refused_before_a_byte_is_read() {
    let sparse = |count: u64, size| {
        let project = Project::with(&[]);
        for number in 0..count {
            fs::File::create(project.root.join(format!("{number}.mp4")))
                .unwrap()
                .set_len(size)
                .unwrap();
        }
        project
    };
    let deep = Project::with(&[(&format!("{}x", "d/".repeat(limits::DEPTH as usize + 1)), "")]);
    for (project, expected) in [
        (sparse(1, limits::FILE_BYTES + 1), "0.mp4 is larger than 4 GiB"),
        (sparse(5, limits::FILE_BYTES), "more than 16 GiB"),
        (deep, "more than 128 deep"),
    ] {
        let (recipe, mut spool) = (project.recipe().unwrap(), Vec::new());
        let taken = shiponce_content::capture(&project.root, &recipe, &project.cache, &mut spool);
        let problem = taken.unwrap_err();
        assert_eq!((problem.code, spool.len()), (Code::TooLarge, 0));
        assert!(problem.message.contains(expected), "{problem}");
    }
}

#[test]
fn folder_with_nothing_to_publish_says_what_was_left_out() {
    let problem = Project::with(&[(".env", "K=v")]).try_take().err().unwrap();
    assert_eq!(problem.code, Code::EmptyOutput);
    assert!(problem.message.contains("Left out: .env (environment file"), "{problem}");
}

#[test]
fn full_disk_is_named() {
    let project = Project::with(&[("index.html", "home")]);
    let mut full = fs::File::options().write(true).open("/dev/full").unwrap();
    let recipe = project.plan().unwrap().recipe;
    let taken = shiponce_content::capture(&project.root, &recipe, &project.cache, &mut full);
    assert_eq!(taken.unwrap_err().code, Code::DiskFull);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn edits_captured_one_by_one_give_the_snapshot_of_a_fresh_capture(
        edits in prop::collection::vec(("([ab]/){0,3}[xy]", prop::option::of("[01]{0,2}")), 1..12),
    ) {
        let mut project = Project::with(&[("index.html", "home")]);
        let mut id = None;
        for (path, content) in edits {
            match content {
                Some(content) => project.write(path, content),
                None => _ = fs::remove_dir_all(project.root.join(&path[..1])),
            }
            id = Some(project.take().capture.id);
        }
        project.cache = Default::default();
        prop_assert_eq!(id, Some(project.take().capture.id));
    }
}
