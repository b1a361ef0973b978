//! Other people's maps, through each of the three ways in. These tests need `node` and `go`.

mod buckets;
mod examples;
mod go_adapter;
mod json_lines;
mod misbehaviour;
mod project;
mod rust_trait;
mod waivers;
