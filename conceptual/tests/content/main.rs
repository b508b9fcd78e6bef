//! Loading and checking games.
