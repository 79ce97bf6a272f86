//! The training loop, checkpoints and evaluation of thermoscope.
