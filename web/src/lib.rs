//! The thermoscope page and its workers.
