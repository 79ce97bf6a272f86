//! Label formats, augmentation and average precision for thermoscope.
