//! Whole-product and browser tests of thermoscope.
