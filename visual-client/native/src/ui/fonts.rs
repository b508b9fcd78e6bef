//! The fonts that text is drawn with: the theme's in order, and then the client's own.

use std::sync::Arc;

use bevy::prelude::*;
use bevy::text::{FontAtlasSet, FontCx};
use bytes::Bytes;
use parley::fontique::{Blob, Collection, FontInfoOverride, Script};

const TEXT_FAMILY: &str = "text";
const HEADING_FAMILY: &str = "heading";

pub(super) fn font(size: f32, is_heading: bool) -> TextFont {
    TextFont::from_font_size(size).with_family(if is_heading { HEADING_FAMILY } else { TEXT_FAMILY })
}

/// Replaces the theme's fonts, and has every text laid out again.
pub(super) fn install(world: &mut World, text: Vec<Bytes>, heading: Option<Bytes>) {
    register(&mut world.resource_mut::<FontCx>().collection, text, heading);
    world.resource_mut::<FontAtlasSet>().clear();
    world.query::<&mut TextFont>().iter_mut(world).for_each(|mut font| font.set_changed());
}

/// Bevy gives a text only one family. The others are found as fallbacks for Han, which are tried for every script.
fn register(collection: &mut Collection, text: Vec<Bytes>, heading: Option<Bytes>) {
    collection.clear();
    let mut add = |name: &str, file: &Bytes| {
        let info = FontInfoOverride { family_name: Some(name), ..default() };
        let added = collection.register_fonts(Blob::new(Arc::new(file.clone())), Some(info));
        added.first().map(|(family, _)| *family)
    };
    let files = Vec::from_iter(text.into_iter().chain([Bytes::from_static(dejavu::sans::regular())]));
    let families = files.iter().enumerate().filter_map(|(index, file)| add(&format!("font {index}"), file));
    let families = Vec::from_iter(families);
    if families.len() < files.len() {
        warn!("one of the theme's fonts is not a TrueType or OpenType font");
    }
    files.iter().find_map(|file| add(TEXT_FAMILY, file));
    heading.iter().chain(&files).find_map(|file| add(HEADING_FAMILY, file));
    collection.set_fallbacks(Script::from_bytes(*b"Hani"), families.into_iter());
}

#[cfg(test)]
mod tests {
    use parley::{FontContext, FontFamily, LayoutContext, StyleProperty};

    use super::*;

    /// The length of the file that draws each run of a text.
    fn files_used(fonts: &mut FontContext, family: &str, words: &str) -> Vec<usize> {
        let mut context = LayoutContext::<()>::new();
        let mut builder = context.ranged_builder(fonts, words, 1.0, true);
        builder.push_default(StyleProperty::FontFamily(FontFamily::named(family)));
        let mut layout = builder.build(words);
        layout.break_all_lines(None);
        layout.lines().flat_map(|line| Vec::from_iter(line.runs().map(|run| run.font().data.len()))).collect()
    }

    #[test]
    fn a_letter_is_drawn_with_the_first_font_that_has_it() {
        let (ascii, serif) = (bevy::text::DEFAULT_FONT_DATA, dejavu::serif::regular());
        let (own, mut fonts) = (dejavu::sans::regular(), FontContext::new());
        let theme = [&b"not a font"[..], ascii, serif].map(Bytes::from_static);
        register(&mut fonts.collection, theme.into(), Some(Bytes::from_static(serif)));
        assert_eq!(files_used(&mut fonts, TEXT_FAMILY, "aЖم"), [ascii.len(), serif.len(), own.len()]);
        assert_eq!(files_used(&mut fonts, HEADING_FAMILY, "aم"), [serif.len(), own.len()]);

        register(&mut fonts.collection, Vec::new(), None);
        assert_eq!(files_used(&mut fonts, HEADING_FAMILY, "a"), [own.len()]);
    }
}
