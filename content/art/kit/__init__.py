"""Tools that know no game: meshes, shapes, skeletons, glTF and sound."""
