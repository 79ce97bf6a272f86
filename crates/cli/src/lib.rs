//! Finds cars, people and bicycles in thermal pictures, and trains the detector.
