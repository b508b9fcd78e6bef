//! The console and the browser client are embedded by a macro that does not notice a new file, so Cargo is told to.

fn main() {
    println!("cargo::rerun-if-changed=console/dist");
    println!("cargo::rerun-if-changed=../../visual-client/web/dist");
}
