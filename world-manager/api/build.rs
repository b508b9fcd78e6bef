//! The console is embedded by a macro that does not notice a new file, so Cargo is told to.

fn main() {
    println!("cargo::rerun-if-changed=console/dist");
}
