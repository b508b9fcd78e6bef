//! The benchmarks' games are embedded by a macro that does not notice a new file, so Cargo is told to.

fn main() {
    println!("cargo::rerun-if-changed=../content/benchmarks");
}
