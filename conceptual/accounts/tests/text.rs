//! Folding text, and judging names.

use dee_accounts::text::{check_name_profile, fold, name_skeletons, one_line, words};
use proptest::prelude::*;

fn are_alike(one: &str, other: &str) -> bool {
    name_skeletons(one).iter().any(|skeleton| name_skeletons(other).contains(skeleton))
}

#[test]
fn names_that_look_alike_across_alphabets_share_a_skeleton() {
    let alike = [
        ("ada", "аda"),
        ("Ada", "ADA"),
        ("HANK", "ΗΑΝΚ"),
        ("jack", "jacк"),
        ("scope", "ѕсоре"),
        ("Bob", "ВОВ"),
        ("Olly", "0l1y"),
        ("Ian", "lan"),
        ("modem", "rnodern"),
        ("sun", "sսn"),
        ("Straße", "STRASSE"),
        ("Ηλίας", "ηλίας"),
        ("O'Neil", "O’Neil"),
        ("Zoë", "Zoe\u{308}"),
        ("ada", "𝐚\u{200b}ｄa"),
        ("タロー", "夕ロー"),
    ];
    alike.iter().for_each(|(one, other)| assert!(are_alike(one, other), "{one} {other}"));
    for (one, other) in
        [("Zoe", "Zoë"), ("bot1", "bot7"), ("Anna", "Ana"), ("Иван", "Ivan"), ("はな", "ばな")]
    {
        assert!(!are_alike(one, other), "{one} {other}");
    }
}

#[test]
fn ordinary_names_of_every_script_are_accepted() {
    let names = "Mary-Jane O'Neil 3rd|D’Arcy|john.doe_99|42|Nguyễn Thị Ánh|Łukasz|İpek Işık|Mª José|Kaʻiulani|Иван Smith|\
                 Αλέξης|Արամ|ნინო|שָׂרָה|مُحَمَّد|علی\u{200c}رضا|प्रिया|ශ්\u{200d}රී|தமிழ்|น้ำฝน|ຄຳ|ကျော်|សុខា|བསྟན་འཛིན|አበበ|\
                 山田\u{3000}太郎|𠮷田|佐々木|ジョン・スミス|김민준|ᏣᎳᎩ|ᐃᓄᒃ|ⵣⵉⵔⵉ";
    names.split('|').for_each(|name| assert_eq!(check_name_profile(name), Ok(()), "{name}"));
}

#[test]
fn blank_reversed_and_dotted_names_are_refused() {
    let names = "\u{3164}|\u{2800}|\u{ffa0}|\u{200b}|\u{115f}\u{1160}|ada\u{202e}nimda|ada\u{200d}|ada\u{fe0f}|ada\u{e0041}|\
                 .|..|-|\u{301}|a \u{301}|a\u{301}\u{301}|z\u{300}\u{301}\u{302}\u{303}\u{304}|a/b|<b>|ⓐⓓⓐ|🙂|a\u{a0}b";
    names.split('|').for_each(|name| assert!(check_name_profile(name).is_err(), "{name:?}"));
}

#[test]
fn disguised_letters_fold_to_plain_ones() {
    let disguises = "DAMN DÄMN da\u{301}mn d\u{20dd}amn da\u{200b}mn da\u{e0020}mn da\u{3164}mn da\u{34f}mn da\u{202e}mn \
                     da\u{180e}mn ｄａｍｎ 𝐝𝐚𝐦𝐧 𝓭𝓪𝓶𝓷 ⓓⓐⓜⓝ 🅓🅐🅜🅝 🅳🅰🅼🅽 🄳🄰🄼🄽 ⒟⒜⒨⒩ ᵈᵃᵐⁿ dАмn DAMΝ đąṃň ԁаmո";
    for word in disguises.split(' ') {
        assert_eq!(fold(word), "damn", "{word:?}");
    }
    assert_eq!(fold("ДУРАК ΛΌΓΟΣ Straße"), fold("дурак λογος strasse"));
}

#[test]
fn different_words_stay_different() {
    for (one, other) in [("burn", "bum"), ("tilt", "tiit"), ("バカ", "ハカ"), ("कल", "काल"), ("ปา", "ป่า")]
    {
        assert_ne!(fold(one), fold(other));
    }
    assert_eq!(one_line("a\nb\u{2028}c\u{202e}d 👩\u{200d}🚀"), "a b cd 👩\u{200d}🚀");
}

proptest! {
    #[test]
    fn words_lie_in_order_on_whole_characters(text in "(\\PC|[a ]|\\p{Cf}){0,40}") {
        let mut done = 0;
        for word in words(&text) {
            prop_assert!(word.span.start >= done && text.get(word.span.clone()).is_some_and(|it| !it.is_empty()));
            done = word.span.end;
        }
    }
}
