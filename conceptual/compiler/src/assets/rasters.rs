//! Decodes heightmaps and material maps. A file's length and header are checked before its pixels are allocated.

use std::io::Cursor;

use dee_model::color::Color;
use dee_model::terrain::{MAX_RASTER_SIDE, RASTER_TILE_SIDE, Raster};
use png::{BitDepth, ColorType, Decoder, Transformations};

use crate::pause::pause;
use crate::source::kinds::stem;

const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
/// How far apart a grey pixel's channels may be, out of 65,535. Dithering and colour profiles leave a little.
const MAX_GREY_SPREAD: u16 = 2 * 257;
/// How many rows are decoded between pauses. Those of the widest image take about a millisecond.
const ROWS_PER_STEP: usize = 32;
/// Where each pass of an interlaced PNG begins and how it steps: column, row, columns, rows.
const ADAM7_PASSES: [[usize; 4]; 7] =
    [[0, 0, 8, 8], [4, 0, 8, 8], [0, 4, 4, 8], [2, 0, 4, 4], [0, 2, 2, 4], [1, 0, 2, 2], [0, 1, 1, 2]];

/// What an image's pixels stand for.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum RasterKind {
    Heights,
    /// The material of the nearest of these colours.
    Materials(Vec<Color>),
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum RasterError {
    #[error("it is not a PNG file, whatever its name says; export it as one")]
    NotPng,
    #[error("it is cut short; copy or export it again")]
    Truncated,
    #[error("it is damaged ({0}); export it again")]
    Damaged(String),
    #[error("it is {0} by {1} pixels, and must be at least 2 by 2")]
    TooSmall(u32, u32),
    #[error(
        "it is {0} by {1} pixels, and may be at most {MAX_RASTER_SIDE} by {MAX_RASTER_SIDE}; scale it down"
    )]
    TooLarge(u32, u32),
    #[error(
        "it is in colour at column {column}, row {row}; a heightmap must be grey, so export it as greyscale"
    )]
    Coloured { column: usize, row: usize },
    #[error("its {0} bytes are not a square of 16-bit heights; export it square, or as a grey PNG")]
    NotSquare(usize),
}

impl From<png::DecodingError> for RasterError {
    fn from(error: png::DecodingError) -> Self {
        Self::Damaged(error.to_string().trim_end_matches('.').to_owned())
    }
}

/// The image, with its pixels a metre apart.
pub(crate) async fn decode(name: &str, bytes: &[u8], kind: &RasterKind) -> Result<Raster, RasterError> {
    let image = match kind {
        RasterKind::Heights if stem(name, "r16").is_some() => read_r16(bytes).await,
        RasterKind::Heights => read_png(bytes, height_of).await,
        RasterKind::Materials(colors) => {
            // Most pixels of a painted map are the same as the one before.
            let mut last = None;
            read_png(bytes, |pixel| {
                let known = last.filter(|(before, _)| *before == pixel);
                last = known.or_else(|| Some((pixel, material_of(pixel, colors))));
                last.map(|(_, material)| material)
            })
            .await
        }
    };
    Ok(tile(&image?).await)
}

/// Does what [`Raster::new`] does, with a pause after each tile.
async fn tile(&Image { columns, rows, ref pixels }: &Image) -> Raster {
    let (width, side) = (columns as usize, RASTER_TILE_SIDE as usize);
    let mut raster =
        Raster { columns, rows, size: (f64::from(columns - 1), f64::from(rows - 1)), tiles: Vec::new() };
    for band in pixels.chunks(width * side) {
        for left in (0..width).step_by(side) {
            let lines = Vec::from_iter(band.chunks(width).map(|line| &line[left..width.min(left + side)]));
            let tile = Raster::new(lines[0].len() as u32, lines.len() as u32, raster.size, &lines.concat());
            raster.tiles.extend(tile.tiles);
            pause().await;
        }
    }
    raster
}

struct Image {
    columns: u32,
    rows: u32,
    pixels: Vec<u16>,
}

/// Red, green, blue and opacity, each out of 65,535.
type Pixel = [u16; 4];

fn height_of([red, green, blue, opacity]: Pixel) -> Option<u16> {
    let spread = red.max(green).max(blue) - red.min(green).min(blue);
    // Editors leave any colour under a pixel that has been erased.
    (spread <= MAX_GREY_SPREAD || opacity == 0).then_some(green)
}

fn material_of(pixel: Pixel, colors: &[Color]) -> u16 {
    let distance = |color: &Color| -> i32 {
        (0..3).map(|channel| (i32::from(pixel[channel] >> 8) - i32::from(color[channel])).pow(2)).sum()
    };
    let nearest = colors.iter().zip(1..).min_by_key(|(color, _)| distance(color));
    nearest.filter(|_| pixel[3] > u16::MAX / 2).map_or(0, |(_, number)| number)
}

fn check_size(columns: u32, rows: u32) -> Result<(), RasterError> {
    match (columns.min(rows), columns.max(rows)) {
        (_, longer) if longer > MAX_RASTER_SIDE => Err(RasterError::TooLarge(columns, rows)),
        (0 | 1, _) => Err(RasterError::TooSmall(columns, rows)),
        _ => Ok(()),
    }
}

async fn read_r16(bytes: &[u8]) -> Result<Image, RasterError> {
    let side = (bytes.len() / 2).isqrt();
    if side * side * 2 != bytes.len() {
        return Err(RasterError::NotSquare(bytes.len()));
    }
    check_size(side as u32, side as u32)?;
    let mut pixels = Vec::with_capacity(side * side);
    for rows in bytes.as_chunks().0.chunks(side * ROWS_PER_STEP) {
        pixels.extend(rows.iter().copied().map(u16::from_le_bytes));
        pause().await;
    }
    Ok(Image { columns: side as u32, rows: side as u32, pixels })
}

/// Whether its chunks run on to the last one. This reads only their lengths.
fn is_whole_png(bytes: &[u8]) -> bool {
    const CHECKSUM_BYTES: usize = 4;
    let mut rest = &bytes[PNG_SIGNATURE.len()..];
    while let Some(([a, b, c, d, name @ ..], after)) = rest.split_first_chunk::<8>() {
        let length = u32::from_be_bytes([*a, *b, *c, *d]) as usize;
        let Some(next) = after.get(length.saturating_add(CHECKSUM_BYTES)..) else { break };
        if name == b"IEND" {
            return true;
        }
        rest = next;
    }
    false
}

/// Converts each row as it is decoded, so that a wrong image is refused at its first wrong pixel.
async fn read_png(bytes: &[u8], mut convert: impl FnMut(Pixel) -> Option<u16>) -> Result<Image, RasterError> {
    if !bytes.starts_with(PNG_SIGNATURE) {
        return Err(if PNG_SIGNATURE.starts_with(bytes) {
            RasterError::Truncated
        } else {
            RasterError::NotPng
        });
    }
    let mut decoder = Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let header = decoder.read_header_info().map(|info| (info.width, info.height, info.interlaced));
    if let Ok((columns, rows, _)) = header {
        check_size(columns, rows)?;
    }
    if !is_whole_png(bytes) {
        return Err(RasterError::Truncated);
    }
    let (columns, rows, interlaced) = header?;
    let mut reader = decoder.read_info()?;
    let (color_type, depth) = reader.output_color_type();
    let pixel_bytes = color_type.samples() * if depth == BitDepth::Sixteen { 2 } else { 1 };
    let (width, height) = (columns as usize, rows as usize);
    let mut pixels = vec![0; width * height];
    let passes = if interlaced { &ADAM7_PASSES[..] } else { &[[0, 0, 1, 1]] };
    for &[left, top, across, down] in passes.iter().filter(|[left, ..]| *left < width) {
        for (done, row) in (top..height).step_by(down).enumerate() {
            if done % ROWS_PER_STEP == 0 {
                pause().await;
            }
            let line = reader.next_row()?.ok_or(RasterError::Truncated)?;
            for (column, samples) in (left..width).step_by(across).zip(line.data().chunks_exact(pixel_bytes))
            {
                pixels[row * width + column] = convert(pixel_of(samples, color_type, depth))
                    .ok_or(RasterError::Coloured { column, row })?;
            }
        }
    }
    reader.finish()?;
    Ok(Image { columns, rows, pixels })
}

/// The decoder has already expanded palettes, and samples of fewer than 8 bits.
#[inline]
fn pixel_of(samples: &[u8], color_type: ColorType, depth: BitDepth) -> Pixel {
    let sample = |index: usize| match depth {
        BitDepth::Sixteen => u16::from_be_bytes([samples[2 * index], samples[2 * index + 1]]),
        _ => u16::from(samples[index]) * 257,
    };
    let first = sample(0);
    match color_type {
        ColorType::Grayscale | ColorType::Indexed => [first, first, first, u16::MAX],
        ColorType::GrayscaleAlpha => [first, first, first, sample(1)],
        ColorType::Rgb => [first, sample(1), sample(2), u16::MAX],
        ColorType::Rgba => [first, sample(1), sample(2), sample(3)],
    }
}
