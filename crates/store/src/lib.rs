//! Claims, deployments, logs and stored packs
