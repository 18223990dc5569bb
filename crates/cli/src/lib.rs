//! The Shiponce command line, server and agent interface
