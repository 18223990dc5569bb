//! Serves what is live
