//! Routes and tokens; puts the server together
