//! Assets: what is read, what the catalog lists, colliders, and what `dee check` says of models.

use std::fs;
use std::os::unix::fs::symlink;

use dee_compiler::{Content, Folder};
use dee_model::asset::Hash;
use dee_model::catalog::{Catalog, Shape};
use dee_model::ids::{ContentVersion, TypeId, WorldId};
use dee_model::space::Vector;
use serde_json::json;

use crate::{check_game, load_folder, verify, write};

/// A model of one triangle with a clip of two seconds, and its buffer.
pub(crate) fn triangle(buffer: &str, width: f32) -> (Vec<u8>, Vec<u8>) {
    let model = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "name": "hand", "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "buffers": [{ "byteLength": 48, "uri": buffer }],
        "bufferViews": [{ "buffer": 0, "byteLength": 48 }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0] },
            { "bufferView": 0, "byteOffset": 36, "componentType": 5126, "count": 3, "type": "SCALAR" },
        ],
        "animations": [{
            "name": "wave",
            "samplers": [{ "input": 1, "output": 0 }],
            "channels": [{ "sampler": 0, "target": { "node": 0, "path": "translation" } }],
        }],
    });
    let numbers = [0.0, 0.0, 0.0, width, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 2.0];
    (model.to_string().into_bytes(), numbers.map(f32::to_le_bytes).concat())
}

/// Half a second of silence.
pub(crate) fn wav() -> Vec<u8> {
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate: 8000,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let mut file = std::io::Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut file, spec).unwrap();
    (0..4000).for_each(|_| writer.write_sample(0_i16).unwrap());
    writer.finalize().unwrap();
    file.into_inner()
}

pub(crate) fn game(rules: &str, assets: &[(&str, &[u8])]) -> Folder {
    let sources = [("game.toml".to_owned(), &b""[..]), ("rules/a.lua".to_owned(), rules.as_bytes())];
    Folder::from_files(assets.iter().map(|(name, bytes)| (format!("assets/{name}"), *bytes)).chain(sources))
}

fn catalog(content: &Content) -> Catalog {
    content.catalog(ContentVersion(1), |_| TypeId(0), |_| WorldId::MAIN)
}

fn errors(folder: &Folder) -> Vec<String> {
    check_game(folder).0.iter().map(ToString::to_string).collect()
}

#[test]
fn the_catalog_lists_each_asset_by_hash_with_what_it_needs() {
    let (model, buffer) = triangle("../data/my%20shape.bin", 1.0);
    let content = load_folder(&game("", &[("props/a.gltf", &model), ("data/my shape.bin", &buffer)]));
    let listed = &catalog(&content).assets["props/a.gltf"];
    assert_eq!((listed.hash, &listed.needs[..]), (Hash::of(&model), &["data/my shape.bin".to_owned()][..]));
    assert_eq!(content.assets.bytes(Hash::of(&buffer)).unwrap(), buffer);
    assert_eq!(content.assets.bytes(Hash::of(b"")), None);
}

#[test]
fn a_collider_is_kept_across_reloads_until_one_of_its_files_changes() {
    let rules = "dee.entity('a', { dynamic = { kind = 'fixed', shape = { mesh = 'a.gltf', scale = 2 } } })";
    let mesh = |width| {
        let (model, buffer) = triangle("a.bin", width);
        let content = load_folder(&game(rules, &[("a.gltf", &model), ("a.bin", &buffer)]));
        let Some(Shape::Mesh(mesh)) = content.types["a"].entity_type.shape().cloned() else { panic!() };
        (mesh.max, mesh.triangles.unwrap())
    };
    let (first, again, wider) = (mesh(1.0), mesh(1.0), mesh(3.0));
    assert_eq!((first.0, wider.0), (Vector::new(2.0, 2.0, 0.0), Vector::new(6.0, 2.0, 0.0)));
    assert!(std::sync::Arc::ptr_eq(&first.1, &again.1));
}

#[test]
fn a_broken_model_fails_the_check_but_stops_the_game_only_as_a_collider() {
    let (model, buffer) = triangle("a.bin", 1.0);
    let assets = [("a.gltf", &model[..]), ("a.bin", &buffer[..20])];
    let drawn = game("dee.entity('a', { visual = { model = 'a.gltf' } })", &assets);
    let expected = r#"assets/a.gltf: "a.gltf" (named at rules/a.lua:1) cannot be used: its buffer "a.bin" is cut short; copy or export it again"#;
    assert_eq!(errors(&drawn), [expected]);
    assert_eq!(verify(&drawn), []);

    let solid =
        game("dee.entity('a', { dynamic = { kind = 'fixed', shape = { hull = 'a.gltf' } } })", &assets);
    assert_eq!(errors(&solid), [expected]);
    assert_eq!(verify(&solid)[0].to_string(), expected);
}

#[test]
fn only_the_models_in_use_are_reported() {
    let (model, buffer) = triangle("a.bin", 4.0);
    let rules = "dee.entity('a', { visual = { parts = { { model = 'part.gltf' } } } })
                 local A = dee.class('A') function A:dress() self.look:set({ model = 'later.gltf' }) end";
    let unused = [("idle.gltf", &model[..]), ("junk.glb", b"junk")];
    let used = [("part.gltf", &model[..]), ("later.gltf", &model), ("a.bin", &buffer)];
    let (errors, models) = check_game(&game(rules, &[&unused[..], &used].concat()));
    assert_eq!(errors, []);
    let found: Vec<_> = models.iter().map(|model| (&*model.name, model.triangles, model.max.x)).collect();
    assert_eq!(found, [("later.gltf", 1, 4.0), ("part.gltf", 1, 4.0)]);
}

#[test]
fn a_clip_or_a_bone_that_the_model_lacks_is_found() {
    let (model, buffer) = triangle("a.bin", 1.0);
    let rules = "dee.entity('a', { visual = { model = 'a.gltf', gaits = { wav = 0 },
                   parts = { { model = 'a.gltf', bone = 'hand' }, { model = 'a.gltf', bone = 'hnad' } } } })";
    let expected = [
        r#"rules/a.lua:1: a.visual.gaits.wav: "a.gltf" has no clip "wav"; did you mean "wave"?"#,
        r#"rules/a.lua:2: a.visual.parts[2].bone: "a.gltf" has no bone "hnad"; did you mean "hand"?"#,
    ];
    assert_eq!(errors(&game(rules, &[("a.gltf", &model), ("a.bin", &buffer)])), expected);
}

#[test]
fn a_sound_that_is_cut_short_fails_the_check() {
    let rules = "dee.entity('a', { visual = { sound = 'a.wav', emotes = { b = { sound = 'b.ogg' } } } })";
    let found = errors(&game(rules, &[("a.wav", &wav()[..1000]), ("b.ogg", b"OggS")]));
    assert!(found[0].contains("it is cut short") && found[1].contains("not a whole Ogg"), "{found:?}");
}

#[test]
fn nothing_outside_assets_can_be_named_or_linked() {
    let found = errors(&game("dee.entity('a', { visual = { model = '../rules/a.glb' } })", &[]));
    assert!(found[0].contains("is outside assets/"), "{found:?}");
    let (model, _) = triangle("../game.toml", 1.0);
    let found = errors(&game("dee.entity('a', { visual = { model = 'a.gltf' } })", &[("a.gltf", &model)]));
    assert!(found[0].contains("outside the assets"), "{found:?}");

    let root = tempfile::tempdir().unwrap();
    let files = ["game.toml", "private/key.png", "assets/a.png", "assets/notes.txt", "assets/.git/b.png"];
    write(root.path(), &files.map(|path| (path, "")));
    symlink("a.png", root.path().join("assets/same.png")).unwrap();
    let folder = Folder::read(root.path()).unwrap();
    assert_eq!(Vec::from_iter(catalog(&load_folder(&folder)).assets.into_keys()), ["a.png", "same.png"]);
    symlink("../private", root.path().join("assets/more")).unwrap();
    symlink("../game.toml", root.path().join("assets/z.png")).unwrap();
    let refused = Folder::read(root.path()).unwrap_err();
    assert_eq!(Vec::from_iter(refused.iter().map(|error| &error.file)), ["assets/more", "assets/z.png"]);
}

#[test]
fn an_asset_past_the_limit_is_refused_without_being_read() {
    let root = tempfile::tempdir().unwrap();
    write(root.path(), &[("game.toml", ""), ("assets/a.glb", "")]);
    let file = fs::File::create(root.path().join("assets/a.glb")).unwrap();
    file.set_len(20 << 20).unwrap();
    assert_eq!(Folder::read(root.path()).unwrap().get("assets/a.glb").unwrap().len(), 20 << 20);
    file.set_len(1 << 36).unwrap();
    assert!(Folder::read(root.path()).unwrap_err()[0].message.contains("at most 64 MiB"));
}

#[test]
#[ignore = "needs the sample models"]
fn sample_models_are_reported_as_expected_or_refused_by_extension() {
    let samples = std::path::PathBuf::from(
        std::env::var_os("DEE_SAMPLE_MODELS").expect("DEE_SAMPLE_MODELS names the sample models' folder"),
    );
    let expected = fs::read_to_string(samples.join("expected.tsv")).unwrap();
    let rows: Vec<Vec<&str>> = expected.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    let declare =
        |row: &Vec<&str>| format!("dee.entity([[{0}]], {{ visual = {{ model = [[{0}]] }} }})\n", row[0]);
    let root = tempfile::tempdir().unwrap();
    write(root.path(), &[("game.toml", ""), ("rules/a.lua", &rows.iter().map(declare).collect::<String>())]);
    symlink(&samples, root.path().join("assets")).unwrap();
    let (errors, models) = check_game(&Folder::read(root.path()).unwrap());
    for row in &rows {
        let Some(model) = models.iter().find(|model| model.name == row[0]) else {
            let error = errors.iter().find(|error| error.file == format!("assets/{}", row[0])).unwrap();
            assert!(row[5].contains("draco") || row[5].contains("quantization"), "{error}");
            assert!(error.message.contains(row[5]), "{error}");
            continue;
        };
        let corner = |text: &str| Vector::from_iterator(text.split(',').map(|it| it.parse::<f64>().unwrap()));
        assert_eq!(model.triangles.to_string(), row[1], "{}", row[0]);
        assert!(
            (model.min - corner(row[2])).amax().max((model.max - corner(row[3])).amax()) < 1e-3,
            "{model:?}"
        );
    }
}
