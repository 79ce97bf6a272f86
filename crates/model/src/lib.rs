//! The thermoscope detector: networks, losses and the weights file.
