//! A layer that traces, validates and profiles OpenCL calls.
