//! Any text as a file: it is read, or it gets a diagnostic that can be shown.
#![no_main]

#[allow(dead_code, unused_imports)]
#[path = "../../crates/lockstep/src/input/mod.rs"]
mod input;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let diagnostics = match input::parse("file", text) {
        Err(diagnostic) => vec![diagnostic],
        Ok(documents) => {
            let placed = documents.iter().map(|document| document.diagnostic_within("a[0].b", Some((2, 3)), "here"));
            placed.take(2).collect::<Vec<_>>().into_iter().chain(input::objects_in(documents).err()).collect()
        }
    };
    for diagnostic in diagnostics {
        assert!(diagnostic.render().contains("file"));
    }
});
