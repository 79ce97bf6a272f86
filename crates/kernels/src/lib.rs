//! Channels-last convolutions and RoI pooling for burn.
