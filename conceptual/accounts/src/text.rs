//! Folds text to how it reads, so that names and chat can be compared. Every table is Unicode's own.

use std::ops::{Range, RangeInclusive};

use icu_casemap::CaseMapper;
use icu_properties::props::{
    BidiControl, DefaultIgnorableCodePoint, GeneralCategory, GeneralCategoryGroup, JoinControl, Script,
};
use icu_properties::{CodePointMapData, CodePointSetData};
use unicode_normalization::UnicodeNormalization;
use unicode_security::general_security_profile::IdentifierType;
use unicode_security::{GeneralSecurityProfile, skeleton};

/// A to Z in white on circles and on squares, for which Unicode has neither decompositions nor confusables.
const NEGATIVE_ALPHABETS: [RangeInclusive<char>; 2] = ['🅐'..='🅩', '🅰'..='🆉'];
/// These make another syllable of a kana, so they are not accents.
const VOICING_MARKS: [char; 2] = ['\u{3099}', '\u{309a}'];
/// From UTS #39, section 5.4.
const MAX_STACKED_MARKS: usize = 4;

fn category(character: char) -> GeneralCategory {
    CodePointMapData::<GeneralCategory>::new().get(character)
}

fn is_mark(character: char) -> bool {
    GeneralCategoryGroup::Mark.contains(category(character))
}

fn is_invisible(character: char) -> bool {
    CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(character)
        || category(character) == GeneralCategory::Format
}

fn fold_case(text: &str) -> String {
    CaseMapper::new().fold_string(text).into_owned()
}

/// The plain Latin letters that some text is confusable with, accents aside.
fn latin_shape(text: &str) -> Option<String> {
    let shape = String::from_iter(skeleton(text).filter(|it| !is_mark(*it)));
    let is_latin = !shape.is_empty() && shape.bytes().all(|it| it.is_ascii_alphabetic());
    // The skeleton of "m" is "rn", but "burn" is not "bum".
    is_latin.then(|| if shape == "rn" { "m".to_owned() } else { shape })
}

/// A word of some text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// Where it is, in bytes.
    pub span: Range<usize>,
    /// What [`fold`] makes of it.
    pub folded: String,
}

/// Text in lower case, without accents or invisible characters, and with plain Latin letters in place of any that
/// are styled or look Latin. The result is for comparing, not for showing.
pub fn fold(text: &str) -> String {
    let (mut folded, mut done) = (String::new(), 0);
    let between = |gap: &str| String::from_iter(gap.nfkc().filter(|it| !is_invisible(*it) && !is_mark(*it)));
    for word in words(text) {
        folded.extend([between(&text[done..word.span.start]), word.folded]);
        done = word.span.end;
    }
    folded + &between(&text[done..])
}

/// The runs of letters and digits in some text. An invisible character does not end one. `@` and `$` count as
/// letters, since they often stand for them.
pub fn words(text: &str) -> Vec<Word> {
    let (mut spans, mut in_word) = (Vec::<Range<usize>>::new(), false);
    for (start, character) in text.char_indices().filter(|(_, it)| it.is_ascii() || !is_invisible(*it)) {
        let end = start + character.len_utf8();
        let belongs =
            character.is_alphanumeric() || (in_word && is_mark(character)) || is_styled_letter(character);
        match spans.last_mut() {
            Some(span) if belongs && in_word => span.end = end,
            _ if belongs => spans.push(start..end),
            _ => {}
        }
        in_word = belongs;
    }
    spans.into_iter().map(|span| Word { folded: fold_word(&text[span.clone()]), span }).collect()
}

/// Whether a symbol stands for one letter, as `⒜` does and `™` does not.
fn is_styled_letter(character: char) -> bool {
    character.nfkd().filter(|it| it.is_alphabetic() || matches!(it, '@' | '$')).count() == 1
}

fn unstyled(character: char) -> char {
    let alphabet = NEGATIVE_ALPHABETS.iter().find(|alphabet| alphabet.contains(&character));
    alphabet.map_or(character, |it| char::from(b'a' + (character as u32 - *it.start() as u32) as u8))
}

fn fold_word(word: &str) -> String {
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    let plain = word.chars().map(unstyled).nfkd().filter(|it| !is_invisible(*it) && !"()".contains(*it));
    let plain = String::from_iter(plain);
    let has_latin = plain.contains(|it: char| it.is_ascii_alphabetic());
    let mut folded = String::new();
    for character in plain.chars() {
        let is_accent = is_mark(character)
            && (folded.ends_with(|it: char| it.is_ascii())
                || CodePointMapData::<Script>::new().get(character) == Script::Inherited
                    && !VOICING_MARKS.contains(&character));
        if !is_accent {
            folded += &fold_letter(character, has_latin);
        }
    }
    folded.nfc().collect()
}

fn fold_letter(letter: char, among_latin: bool) -> String {
    let typed = letter.to_string();
    let small = fold_case(&typed);
    if small.is_ascii() || !letter.is_alphabetic() || is_mark(letter) {
        return small;
    }
    // Greek Ν passes for N and ν for v, but in a Greek word they must be one letter.
    let as_typed = latin_shape(&typed).filter(|shape| among_latin && *shape == shape.to_uppercase());
    let shape = as_typed.or_else(|| latin_shape(&small)).or_else(|| latin_shape(&small.to_uppercase()));
    shape.map_or(small, |shape| shape.to_lowercase())
}

/// Text that cannot start a new line or reorder the one that it is in, and so pass for another speaker's.
pub fn one_line(text: &str) -> String {
    let kept = text.chars().filter(|it| !CodePointSetData::new::<BidiControl>().contains(*it));
    let breaks = |it: char| {
        it.is_control()
            || matches!(category(it), GeneralCategory::LineSeparator | GeneralCategory::ParagraphSeparator)
    };
    kept.map(|it| if breaks(it) { ' ' } else { it }).collect()
}

/// A name's confusable skeletons (UTS #39): as it is written, in capitals and in small letters. Two names that
/// share one could be taken for each other. They change with Unicode, so they are never stored.
pub fn name_skeletons(name: &str) -> Vec<String> {
    let visible = String::from_iter(name.nfkc().filter(|it| !is_invisible(*it)));
    let name = Vec::from_iter(visible.split_whitespace()).join(" ");
    let caseless = |text: &str| skeleton(&fold_case(&String::from_iter(skeleton(text)))).collect();
    let mut skeletons = vec![caseless(&name.to_uppercase()), caseless(&fold_case(&name)), caseless(&name)];
    skeletons.sort();
    skeletons.dedup();
    skeletons
}

/// Why a new account cannot have a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NameError {
    /// It is blank, or only punctuation.
    #[error("a name needs a letter or a digit")]
    NoLetter,
    /// It has a character that is outside the identifier profile.
    #[error("a name cannot have U+{:04X}; use letters, digits, spaces and . _ - '", u32::from(*.0))]
    Character(char),
    /// It has accents that sit on nothing, or hide each other.
    #[error("a name cannot have stray, repeated or stacked accents")]
    Marks,
}

/// Checks a name against Unicode's general security profile for identifiers (UTS #39), widened to spaces and to the
/// letters of all living scripts.
pub fn check_name_profile(name: &str) -> Result<(), NameError> {
    let characters = Vec::from_iter(name.nfc());
    for (place, &character) in characters.iter().enumerate() {
        // Persian and the scripts of India need joiners inside a word.
        let is_cursive = |it: &char| !it.is_ascii() && (it.is_alphabetic() || is_mark(*it));
        let joins = CodePointSetData::new::<JoinControl>().contains(character)
            && characters[..place].last().is_some_and(|it| is_cursive(it) && !is_invisible(*it));
        if !(joins || is_name_character(character)) {
            return Err(NameError::Character(character));
        }
    }
    let decomposed = Vec::from_iter(name.nfd());
    let is_piled =
        |marks: &[char]| marks.len() > MAX_STACKED_MARKS || marks.windows(2).any(|pair| pair[0] == pair[1]);
    let mut stacks = decomposed.split(|it| category(*it) != GeneralCategory::NonspacingMark);
    if !characters.iter().any(|it| it.is_alphanumeric() && !is_mark(*it)) {
        Err(NameError::NoLetter)
    } else if name.split(' ').any(|word| word.starts_with(is_mark)) || stacks.any(is_piled) {
        Err(NameError::Marks)
    } else {
        Ok(())
    }
}

fn is_name_character(character: char) -> bool {
    match character.identifier_type() {
        // The second is the space of Chinese and Japanese keyboards.
        _ if character.identifier_allowed() || matches!(character, ' ' | '\u{3000}') => true,
        Some(IdentifierType::Limited_Use | IdentifierType::Uncommon_Use) => {
            character.is_alphanumeric() || is_mark(character)
        }
        // Such as the Thai vowel ำ, which is typed as one character and normalises to two.
        Some(IdentifierType::Not_NFKC) if category(character) == GeneralCategory::OtherLetter => {
            character.nfkc().all(GeneralSecurityProfile::identifier_allowed)
        }
        _ => false,
    }
}
