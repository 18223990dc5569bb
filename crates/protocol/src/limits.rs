//! The sizes past which the product refuses.

/// Files in one snapshot. Folders have the same limit, counted apart.
pub const FILES: u64 = 500_000;
/// Bytes in one file.
pub const FILE_BYTES: u64 = 4 << 30;
/// Bytes in one snapshot.
pub const SNAPSHOT_BYTES: u64 = 16 << 30;
/// Folders inside one another.
pub const DEPTH: u32 = 128;
/// Bytes in the name of one file or folder.
pub const NAME_BYTES: usize = 1024;
/// Bytes in one uploaded pack. The largest object is the tree of one folder with all the files.
pub const PACK_BYTES: usize = 64 << 20;
/// Bytes in a pack that travels inside a publish request.
pub const INLINE_PACK_BYTES: usize = 256 << 10;
/// Hashes that one request asks about.
pub const HASHES_PER_REQUEST: usize = 16_384;
/// Bytes in one log line. A longer line goes on in the next.
pub const LOG_LINE_BYTES: usize = 2 << 20;
/// Bytes of output that are kept for one deployment.
pub const LOG_BYTES: u64 = 512 << 20;
/// Bytes in the value of one variable. Linux passes no more than 128 KiB to a program.
pub const VARIABLE_BYTES: usize = 120 << 10;
/// Custom domains of one app.
pub const DOMAINS: usize = 100;
/// Variables of one app.
pub const VARIABLES: usize = 1000;
