//! The library's whole API against std's map, with owned keys, counted drops and panics.

#![no_main]

#[path = "../../tests/map_model/driver/mod.rs"]
mod driver;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    driver::run(input);
});
