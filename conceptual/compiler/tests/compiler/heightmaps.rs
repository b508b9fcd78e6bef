//! Heightmaps and material maps, in the forms that image editors and terrain tools save.

use std::sync::Arc;

use dee_compiler::{Content, Folder};
use dee_model::ids::{ContentVersion, TypeId, WorldId};
use dee_model::terrain::{HeightSource, Raster};
use png::{BitDepth, ColorType, Encoder};

use crate::{load_folder, verify, write};

/// A 2 by 2 image, in the four levels that two bits have.
const LEVELS: [u8; 4] = [0, 85, 170, 255];
const HEIGHTS: [u16; 4] = [0, 85 * 257, 170 * 257, u16::MAX];

fn png(
    (width, height): (u32, u32),
    color: ColorType,
    depth: BitDepth,
    palette: &[u8],
    samples: &[u8],
) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, width, height);
    encoder.set_color(color);
    encoder.set_depth(depth);
    if !palette.is_empty() {
        encoder.set_palette(palette);
    }
    encoder.write_header().unwrap().write_image_data(samples).unwrap();
    bytes
}

fn grey(size: (u32, u32), samples: &[u8]) -> Vec<u8> {
    png(size, ColorType::Grayscale, BitDepth::Eight, &[], samples)
}

/// Overwrites part of a PNG's header, and mends its checksum.
fn with_header(mut png: Vec<u8>, offset: usize, bytes: &[u8]) -> Vec<u8> {
    png[16 + offset..][..bytes.len()].copy_from_slice(bytes);
    let checksum = crc32fast::hash(&png[12..29]);
    png[29..33].copy_from_slice(&checksum.to_be_bytes());
    png
}

fn game(name: &str, bytes: &[u8], more_keys: &str) -> Folder {
    let settings = format!("[worlds.main.terrain]\nheightmap = '{name}'\n{more_keys}");
    Folder::from_files([("game.toml".to_owned(), settings.as_bytes()), (format!("assets/{name}"), bytes)])
}

fn heightmap(content: &Content) -> &Raster {
    let HeightSource::Heightmap(raster) = &content.worlds["main"].terrain.as_ref().unwrap().source else {
        panic!("it has no heightmap")
    };
    raster
}

fn pixels(raster: &Raster) -> Vec<u16> {
    (0..raster.rows)
        .flat_map(|row| (0..raster.columns).map(move |column| raster.pixel(column, row).unwrap()))
        .collect()
}

#[test]
fn every_way_of_saving_a_grey_image_gives_the_same_heights() {
    let square = |color, depth, samples: &[u8]| png((2, 2), color, depth, &[], samples);
    let palette = [255, 170, 85, 0].map(|level| [level; 3]).concat();
    let files = [
        ("grey.png", grey((2, 2), &LEVELS)),
        ("UPPER.PNG", grey((2, 2), &LEVELS)),
        (
            "deep.png",
            square(ColorType::Grayscale, BitDepth::Sixteen, &HEIGHTS.map(u16::to_be_bytes).concat()),
        ),
        ("two_bits.png", square(ColorType::Grayscale, BitDepth::Two, &[0b0001_0000, 0b1011_0000])),
        ("alpha.png", square(ColorType::GrayscaleAlpha, BitDepth::Eight, &LEVELS.map(|it| [it, 9]).concat())),
        ("rgb.png", square(ColorType::Rgb, BitDepth::Eight, &LEVELS.map(|it| [it; 3]).concat())),
        (
            "dithered.png",
            square(ColorType::Rgb, BitDepth::Eight, &LEVELS.map(|it| [it ^ 1, it, it]).concat()),
        ),
        ("rgba.png", square(ColorType::Rgba, BitDepth::Sixteen, &LEVELS.map(|it| [it; 8]).concat())),
        ("palette.png", png((2, 2), ColorType::Indexed, BitDepth::Four, &palette, &[0x32, 0x10])),
        ("raw.r16", HEIGHTS.map(u16::to_le_bytes).concat()),
        ("RAW.R16", HEIGHTS.map(u16::to_le_bytes).concat()),
    ];
    for (name, bytes) in files {
        assert_eq!(pixels(heightmap(&load_folder(&game(name, &bytes, "")))), HEIGHTS, "{name}");
    }
}

#[test]
fn sixteen_bits_are_all_kept_in_each_formats_byte_order() {
    let heights = [1, 0x0100, 0x1234, 0xfffe];
    let deep =
        png((2, 2), ColorType::Grayscale, BitDepth::Sixteen, &[], &heights.map(u16::to_be_bytes).concat());
    for (name, bytes) in [("a.png", deep), ("a.r16", heights.map(u16::to_le_bytes).concat())] {
        assert_eq!(pixels(heightmap(&load_folder(&game(name, &bytes, "")))), heights, "{name}");
    }
}

/// Each fixture counts its pixels row by row. The narrow one lacks some of the seven passes.
#[test]
fn an_interlaced_image_is_put_back_in_order() {
    let files: [(&[u8], _); 2] = [
        (include_bytes!("fixtures/interlaced_11x9.png"), (11, 9)),
        (include_bytes!("fixtures/interlaced_2x3.png"), (2, 3)),
    ];
    for (bytes, (columns, rows)) in files {
        let content = load_folder(&game("a.png", bytes, ""));
        assert_eq!(pixels(heightmap(&content)), Vec::from_iter((0..columns * rows).map(|count| count * 257)));
        assert_eq!(heightmap(&content).size, (f64::from(columns - 1), f64::from(rows - 1)));
    }
}

#[test]
fn a_bad_heightmap_is_refused_by_name() {
    let whole = grey((2, 2), &LEVELS);
    let mut flipped = whole.clone();
    flipped[45] ^= 0x55;
    let colours = [0, 0, 0, 0, 0, 0, 200, 90, 0, 0, 0, 0];
    let cases = [
        ("a.png", Vec::new(), "it is cut short"),
        ("a.png", whole[..20].to_vec(), "it is cut short"),
        ("a.png", whole[..whole.len() - 14].to_vec(), "it is cut short"),
        ("a.png", b"\xff\xd8\xff\xe0 a JPEG".to_vec(), "it is not a PNG file"),
        ("a.png", flipped, "it is damaged"),
        ("a.png", with_header(whole.clone(), 4, &9_u32.to_be_bytes()), "it is damaged"),
        (
            "a.png",
            png((2, 2), ColorType::Rgb, BitDepth::Eight, &[], &colours),
            "it is in colour at column 0, row 1",
        ),
        ("a.png", grey((1, 1), &[0]), "it is 1 by 1 pixels, and must be at least 2 by 2"),
        ("a.png", grey((4098, 2), &[0; 8196]), "it is 4098 by 2 pixels, and may be at most 4097 by 4097"),
        (
            "a.png",
            with_header(whole.clone(), 0, &[2_000_000_000_u32.to_be_bytes(); 2].concat()),
            "it is 2000000000 by 2000000000 pixels",
        ),
        ("a.r16", vec![0; 12], "its 12 bytes are not a square of 16-bit heights"),
        ("a.r16", vec![0; 9], "its 9 bytes are not a square of 16-bit heights"),
        ("a.r16", vec![0; 2], "it is 1 by 1 pixels"),
    ];
    for (name, bytes, why) in cases {
        let found = Vec::from_iter(verify(&game(name, &bytes, "")).iter().map(ToString::to_string));
        let expected = format!(
            "game.toml:2: worlds.main.terrain.heightmap: the heightmap {name:?} cannot be used: {why}"
        );
        assert!(found.len() == 1 && found[0].starts_with(&expected), "{expected}\n{found:#?}");
    }
    assert!(verify(&game("a.jpg", &whole, ""))[0].message.contains("export it as .png or .r16"));
}

#[test]
fn a_raw_heightmap_is_read_from_disk_and_a_near_name_is_suggested() {
    let root = tempfile::tempdir().unwrap();
    write(
        root.path(),
        &[("game.toml", "worlds.main.terrain.heightmap = 'lnd.r16'"), ("assets/land.r16", "12345678")],
    );
    let found = verify(&Folder::read(root.path()).unwrap());
    assert!(
        found[0].message.ends_with(r#"there is no heightmap "lnd.r16" in assets/; did you mean "land.r16"?"#)
    );
}

#[test]
fn a_heightmap_is_decoded_once_and_is_not_offered_to_clients() {
    let tile = |content: &Content| heightmap(content).tiles[0].pixels.clone().unwrap();
    let first = load_folder(&game("a.png", &grey((2, 2), &LEVELS), ""));
    let resized = load_folder(&game("a.png", &grey((2, 2), &LEVELS), "size = [30, 40]\nheights = [0, 5]"));
    assert!(Arc::ptr_eq(&tile(&first), &tile(&resized)));
    assert_eq!(heightmap(&resized).size, (30.0, 40.0));
    assert!(resized.catalog(ContentVersion::default(), |_| TypeId(1), |_| WorldId::MAIN).assets.is_empty());

    let repainted = load_folder(&game("a.png", &grey((2, 2), &[1; 4]), ""));
    assert_eq!(pixels(heightmap(&repainted)), [257; 4]);
}

#[test]
fn a_material_map_gives_each_pixel_the_nearest_colour() {
    let map = [[200, 30, 20, 255], [10, 10, 180, 255], [255, 0, 0, 0], [0, 0, 255, 200]].concat();
    let map = png((2, 2), ColorType::Rgba, BitDepth::Eight, &[], &map);
    let materials_of = |first: &str, second: &str| {
        let settings = format!(
            "[worlds.main.terrain]\nheightmap = 'a.png'\nmaterial_map = 'map.png'
             materials = [{{ name = 'a', color = '{first}' }}, {{ name = 'b', color = '{second}' }}]"
        );
        let heights = grey((3, 2), &[0; 6]);
        let files =
            [("game.toml", settings.as_bytes()), ("assets/a.png", &heights), ("assets/map.png", &map)];
        let content = load_folder(&Folder::from_files(files));
        let raster = content.worlds["main"].terrain.as_ref().unwrap().material_map.as_ref().unwrap();
        assert_eq!(raster.size, heightmap(&content).size);
        pixels(raster)
    };
    assert_eq!(materials_of("#f00", "#00f"), [1, 2, 0, 2]);
    assert_eq!(materials_of("#00f", "#f00"), [2, 1, 0, 1]);
}
