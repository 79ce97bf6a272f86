//! Boxes, thermal picture decoding and tone mapping for thermoscope.
