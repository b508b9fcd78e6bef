//! An exported world, for the host to save.

const MAX_NAME_CHARS: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Export {
    /// The world's name, made safe for a file's. It has no extension.
    pub name: String,
    pub lua: String,
}

impl Export {
    /// `world` comes from the server, so it may be anything.
    pub fn new(world: &str, lua: &str) -> Self {
        let safe = |letter: char| if letter.is_alphanumeric() || letter == '-' { letter } else { '_' };
        Self { name: world.chars().take(MAX_NAME_CHARS).map(safe).collect(), lua: lua.to_owned() }
    }
}
