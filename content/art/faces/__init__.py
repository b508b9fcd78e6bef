"""Each game's interface: its font, frames, icons and title picture."""
