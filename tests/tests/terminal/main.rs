//! The command line: what each command prints, and how it behaves in pipes and under Ctrl-C.

mod habits;
mod transcripts;
