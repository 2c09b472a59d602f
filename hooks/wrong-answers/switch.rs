// git cadence puts this on one line at the start of a function's body, in a scratch copy. It returns the letter that
// says how that function is to be altered, and notes who has asked. It must build in every edition, and without `std`.
// Runs that go side by side have a subfolder each, which `CADENCE_SWITCH` names.
#[allow(unused_extern_crates, unused_qualifications)]
fn cadence_switch(number: usize) -> u8 {
    extern crate std as host;
    static LETTER: host::sync::atomic::AtomicU8 = host::sync::atomic::AtomicU8::new(0);
    let order = host::sync::atomic::Ordering::Relaxed;
    if LETTER.load(order) == 0 {
        let folder = host::path::Path::new("SWITCH_FOLDER").join(host::env::var_os("CADENCE_SWITCH").unwrap_or_default());
        let is_a_build = host::env::var("CADENCE_RUN").map_or(false, |run| run != "nested");
        let reader = if is_a_build { "read-by-a-build" } else { "read-by-a-test" };
        let letters = host::fs::read(folder.join("letters"));
        let letters = letters.and_then(|letters| host::fs::write(folder.join(reader), "").map(|()| letters));
        LETTER.store(letters.map_or(b'-', |letters| letters[number]), order);
    }
    LETTER.load(order)
}
