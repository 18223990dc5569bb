//! Servers as a team runs them: replicas on PostgreSQL and S3, behind Caddy.

mod backup;
mod cluster;
mod faults;
mod https;
mod notices;
mod replicas;
