//! No name, size or hash in received content is trusted.

use std::collections::HashMap;

use proptest::{prelude::*, test_runner::RngSeed};
use shiponce_content::{ChunkList, Entry, File, Folder, Kind, Node, Object, Totals, Tree, pack};
use shiponce_protocol::{Code, limits};

use crate::project::block_on;

fn tree(names: &[&str], node: Node) -> Tree {
    Tree { entries: names.iter().map(|&name| Entry { name: name.into(), node }).collect() }
}

fn file(size: u64) -> Node {
    Node::File(File { hash: Kind::Chunk.hash(b"abc"), size, executable: false })
}

#[test]
fn name_that_leads_elsewhere_is_refused() {
    assert!(tree(&["a", "b"], file(3)).encode().inspect().is_ok());
    for names in [&[".."][..], &["."], &[""], &["a/b"], &["/a"], &["a\0"], &["a", "a"], &["b", "a"]]
    {
        let problem = tree(names, file(3)).encode().inspect().unwrap_err();
        assert_eq!(problem.code, Code::InvalidContent, "{names:?}");
    }
}

#[test]
fn bytes_must_have_their_hash_and_their_kind() {
    let chunk = Object::new(Kind::Chunk, Tree::default().encode().bytes);
    assert!(chunk.inspect().is_ok());
    assert!(Object { bytes: "other".into(), ..chunk.clone() }.inspect().is_err());
    assert!(Object { kind: Kind::Tree, ..chunk }.inspect().is_err());
}

#[test]
fn stated_sizes_must_add_up() {
    let chunks = vec![Kind::Chunk.hash(b"abc")];
    assert!(ChunkList { size: 5 << 20, chunks }.encode().inspect().is_err());
    let totals = Totals { files: limits::FILES, ..Totals::default() };
    let full = Node::Folder(Folder { hash: Kind::Tree.hash(b""), totals });
    assert_eq!(tree(&["a", "b"], full).encode().inspect().unwrap_err().code, Code::TooLarge);
}

#[test]
fn file_of_another_size_than_stated_is_not_restored() {
    let tree = tree(&["a"], file(2));
    let (object, chunk) = (tree.encode(), Object::new(Kind::Chunk, "abc"));
    let root = Folder { hash: object.hash, totals: tree.totals().unwrap() };
    let held = HashMap::from([object, chunk].map(|object| (object.hash, object.bytes)));
    let to = tempfile::tempdir().unwrap();
    let restored = block_on(shiponce_content::restore(&held, root, to.path()));
    assert_eq!(restored.unwrap_err().code, Code::InvalidContent);
}

#[test]
fn pack_that_is_cut_short_keeps_its_whole_records() {
    let objects = ["one", "two"].map(|text| Object::new(Kind::Chunk, text));
    let whole = pack::encode(&objects);
    assert_eq!(pack::records(&whole).unwrap().len(), 2);
    for length in pack::encode(&objects[..1]).len()..whole.len() {
        let records = pack::records(&whole[..length]).unwrap();
        assert_eq!(records.iter().map(|it| it.object(&whole)).collect::<Vec<_>>(), objects[..1]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn damaged_pack_never_passes_for_other_content(at in 0..100_usize, change in 1..=255_u8) {
        let objects = [Object::new(Kind::Chunk, "abc"), tree(&["a"], file(3)).encode()];
        let mut bytes = pack::encode(&objects).to_vec();
        bytes[at] ^= change;
        let bytes = bytes.into();
        for record in pack::records(bytes::Bytes::as_ref(&bytes)).unwrap_or_default() {
            let object = record.object(&bytes);
            prop_assert!(object.inspect().is_err() || objects.contains(&object));
        }
    }
}
