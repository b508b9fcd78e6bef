//! How a name looks, so that nobody can pass for a registered player by case, Unicode form or alphabet.

use unicode_normalization::UnicodeNormalization;

/// Each Latin letter, and the lower-case characters that look like it in one case or the other.
const ALIKE: [(char, &str); 20] = [
    ('a', "аαɑ"),
    ('b', "вβь"),
    ('c', "сϲς"),
    ('d', "ԁ"),
    ('e', "еε"),
    ('g', "ɡ"),
    ('h', "нһη"),
    ('j', "јϳ"),
    ('k', "кκ"),
    ('l', "i1|ıіӏι"),
    ('m', "мμ"),
    ('n', "ν"),
    ('o', "0оο"),
    ('p', "рρ"),
    ('s', "ѕ"),
    ('t', "тτ"),
    ('w', "ԝ"),
    ('x', "хχ"),
    ('y', "уүυ"),
    ('z', "ζ"),
];

/// Characters that are not drawn: joiners, marks of direction, fillers, selectors and tags.
fn is_invisible(character: char) -> bool {
    matches!(character as u32,
        0xad | 0x34f | 0x61c | 0x115f | 0x1160 | 0x17b4 | 0x17b5 | 0x180b..=0x180f | 0x200b..=0x200f
        | 0x202a..=0x202e | 0x2060..=0x206f | 0x2800 | 0xfe00..=0xfe0f | 0xfeff | 0xe0000..=0xe0fff)
}

/// What is the same in two names that a player could take for one. It is never stored.
pub(super) fn likeness(name: &str) -> String {
    let plain = name.nfkd().flat_map(char::to_lowercase).filter(|character| !is_invisible(*character));
    let latin =
        |character| ALIKE.iter().find(|(_, alike)| alike.contains(character)).map_or(character, |it| it.0);
    plain.map(latin).collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
}
