//! The command line.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use bevy::prelude::Resource;
use clap::Parser;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use dee_connection::{Gateways, Server};
use dee_model::fingerprint::Fingerprint;
use dee_presentation::camera::{CameraStart, DISTANCE_RANGE_M, PITCH_RANGE_DEGREES};
use dee_presentation::quality::Quality;
use dee_transport::Trust;

/// The shortest and longest side of a window or screenshot.
const SIDE_RANGE_PIXELS: (u32, u32) = (64, 8192);

/// DEE's 3D client. `dee play` finds the server and starts it.
#[derive(Parser, Resource)]
#[command(name = "dee-client", version)]
pub(crate) struct Options {
    /// The addresses of the world's gateways. If one is lost, the next is used [default: ask]
    #[arg(value_name = "ADDR", requires = "trust", value_delimiter = ',')]
    addresses: Vec<SocketAddr>,
    /// The SHA-256 of the gateway's certificate
    #[arg(long, value_name = "HEX", group = "trust")]
    fingerprint: Option<Fingerprint>,
    /// The host that the gateway's certificate must be for, from an authority that this system trusts
    #[arg(long, value_name = "HOST", group = "trust")]
    server_name: Option<String>,
    /// The account to play as
    #[arg(long, default_value = "player")]
    pub(crate) name: String,
    /// The language to read the game in, such as fr or pt-BR, until one is chosen in the game [default: the system's]
    #[arg(long, value_name = "TAG", value_parser = locale)]
    pub(crate) locale: Option<String>,
    /// Write one picture to this .png or .jpg file and quit; needs no display
    #[arg(long, value_name = "FILE", value_parser = picture_file, requires = "addresses")]
    pub(crate) screenshot: Option<PathBuf>,
    /// The size of the window or picture
    #[arg(long, value_name = "WIDTHxHEIGHT", default_value = "1280x720", value_parser = size)]
    pub(crate) size: (u32, u32),
    /// How hard the renderer works [default: as in the settings, or else chosen for the hardware]
    #[arg(long, value_parser = quality())]
    pub(crate) quality: Option<Quality>,
    /// Where the camera looks at first, in degrees left of -Z and degrees down
    #[arg(long, value_name = "YAW,PITCH", default_value = "0,20", value_parser = look, allow_hyphen_values = true)]
    look: (f32, f32),
    /// How far behind the avatar the camera is at first
    #[arg(long, value_name = "METRES", default_value = "7", value_parser = distance)]
    distance: f32,
    /// Start looking through the avatar's eyes
    #[arg(long)]
    first_person: bool,
    /// Write what is heard to this WAV file, in place of playing it
    #[arg(long, value_name = "FILE")]
    pub(crate) record_sound: Option<PathBuf>,
    /// Print the frame rate, the client's own time a frame and its memory every five seconds, as JSON
    #[arg(long)]
    pub(crate) stats: bool,
    /// Start with the overlay of zones, nodes and ghosts on (F3 switches it)
    #[arg(long)]
    pub(crate) overlay: bool,
}

impl Options {
    pub(crate) fn camera(&self) -> CameraStart {
        let (yaw_degrees, pitch_degrees) = self.look;
        CameraStart { yaw_degrees, pitch_degrees, distance_m: self.distance, first_person: self.first_person }
    }

    /// The world that the command line names, if it names one.
    pub(crate) fn gateways(&self) -> Option<Gateways> {
        let named = self.server_name.as_deref().map(|host| Trust::Named(host.into()));
        let trust = self.fingerprint.map(Trust::Pinned).or(named)?;
        let servers = self.addresses.iter().map(|&address| Server { address, trust: trust.clone() });
        Gateways::new(&Vec::from_iter(servers))
    }
}

#[derive(Debug, thiserror::Error)]
enum InvalidValue {
    #[error("the name must end in .png or .jpg")]
    PictureName,
    #[error("expected a language tag, such as fr or pt-BR")]
    Locale,
    #[error("expected a size such as 1280x720, with sides of {least} to {most}")]
    Size { least: u32, most: u32 },
    #[error("expected two angles, such as 90,20")]
    Angles,
    #[error("{text:?} is not a number from {least} to {most}")]
    Number { text: String, least: f32, most: f32 },
}

fn quality() -> impl TypedValueParser<Value = Quality> {
    let described = |quality: Quality| {
        PossibleValue::new(quality.name()).help(match quality {
            Quality::Lowest => "Plain shading and no shadows, for drawing without a GPU",
            Quality::Low => "Plain shading, jagged edges, and shadows only nearby",
            Quality::Medium => "Full materials, smooth edges, and shadows in the middle distance",
            Quality::High => "Full materials, smooth edges, and soft shadows as far as can be seen",
        })
    };
    PossibleValuesParser::new(Quality::ALL.map(described))
        .map(|name| Quality::from_name(&name).expect("only the presets' names are possible"))
}

fn locale(text: &str) -> Result<String, InvalidValue> {
    dee_model::locale::normalise(text).ok_or(InvalidValue::Locale)
}

fn picture_file(text: &str) -> Result<PathBuf, InvalidValue> {
    let path = Path::new(text);
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    if ["png", "jpg", "jpeg"].iter().any(|known| extension == *known) {
        Ok(path.to_owned())
    } else {
        Err(InvalidValue::PictureName)
    }
}

fn size(text: &str) -> Result<(u32, u32), InvalidValue> {
    let (least, most) = SIDE_RANGE_PIXELS;
    let side = |text: &str| text.parse().ok().filter(|pixels| (least..=most).contains(pixels));
    let size = text.split_once('x').and_then(|(width, height)| side(width).zip(side(height)));
    size.ok_or(InvalidValue::Size { least, most })
}

fn look(text: &str) -> Result<(f32, f32), InvalidValue> {
    let (yaw, pitch) = text.split_once(',').ok_or(InvalidValue::Angles)?;
    Ok((within(yaw, (-360.0, 360.0))?, within(pitch, PITCH_RANGE_DEGREES)?))
}

fn distance(text: &str) -> Result<f32, InvalidValue> {
    within(text, DISTANCE_RANGE_M)
}

fn within(text: &str, (least, most): (f32, f32)) -> Result<f32, InvalidValue> {
    let number = text.trim().parse().ok().filter(|number| (least..=most).contains(number));
    number.ok_or_else(|| InvalidValue::Number { text: text.to_owned(), least, most })
}
