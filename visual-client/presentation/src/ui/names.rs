//! Makes up names for players who want one.

use rand::Rng;
use rand::seq::IndexedRandom;

const FIRST: [&str; 32] = [
    "Amber", "Bold", "Brisk", "Bright", "Calm", "Clever", "Copper", "Dapper", "Dusky", "Eager", "Fair",
    "Fleet", "Gentle", "Golden", "Hardy", "Hazel", "Jolly", "Keen", "Lucky", "Merry", "Misty", "Nimble",
    "Noble", "Plucky", "Quiet", "Rosy", "Rusty", "Silver", "Sunny", "Swift", "Wild", "Witty",
];
const SECOND: [&str; 32] = [
    "Acorn", "Badger", "Bramble", "Clover", "Comet", "Cricket", "Ember", "Falcon", "Fern", "Finch", "Fox",
    "Heron", "Lantern", "Lark", "Lynx", "Maple", "Marten", "Meadow", "Moth", "Newt", "Otter", "Owl",
    "Pebble", "Puffin", "Raven", "Robin", "Sparrow", "Squirrel", "Thistle", "Walrus", "Willow", "Wren",
];

pub(super) fn generate(random: &mut impl Rng) -> String {
    [FIRST, SECOND].map(|words| *words.choose(random).expect("the lists are not empty")).concat()
}
