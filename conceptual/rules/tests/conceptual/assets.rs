//! Assets in the store: each is kept once, and comes back with a rollback or a backup.

use dee_admin_protocol::versions::ReloadMode;
use dee_admin_protocol::{AdminReply, RulesRequest};
use dee_cluster_protocol::message::{ToConceptual, ToGateway};
use dee_model::asset::Hash;
use dee_store::Store;

use crate::rig::Rig;

fn served(rig: &mut Rig, text: &str) -> bool {
    rig.client(ToConceptual::Asset(Hash::of(text.as_bytes())));
    let Some(ToGateway::Asset(_, bytes)) = rig.to_gateway.pop() else { panic!() };
    bytes.is_some_and(|bytes| bytes == text)
}

#[test]
fn an_asset_is_stored_once_however_many_versions_and_names_have_it() {
    let (mut rig, [old, new]) = (Rig::new("", ""), ["a", "b"].map(|letter| letter.repeat(1 << 20)));
    for (path, text) in [("a", &old), ("a", &new), ("copy", &new), ("a", &old), ("a", &new)] {
        rig.save(&format!("assets/{path}.bin"), text).unwrap();
    }
    assert!(served(&mut rig, &new) && !served(&mut rig, &old));
    rig.restart();
    rig.change(RulesRequest::Rollback { version: None }.by("ada")).unwrap();
    assert!(served(&mut rig, &old));
    let versions = rig.versions();
    assert_eq!(versions[2].diff, "Files a/assets/a.bin and b/assets/a.bin differ\n");

    let mut backup = Vec::new();
    rig.store.back_up(&mut backup).unwrap();
    assert!(backup.len() < (2 << 20) + 20_000, "{}", backup.len());
    let folder =
        dee_conceptual::stored_folder(&Store::from_backup(&backup[..]).unwrap().load().unwrap()).unwrap();
    assert!(folder.get("assets/a.bin").is_some_and(|bytes| *bytes == old));
}

#[test]
fn a_reload_need_not_send_an_asset_that_the_store_has() {
    let mut rig = Rig::new("", "");
    rig.save("assets/a.bin", "kept").unwrap();
    let Ok(AdminReply::Assets(stored)) = rig.command(RulesRequest::Assets) else { panic!() };
    assert_eq!(stored, [Hash::of(b"kept")]);
    rig.files.remove("assets/a.bin");
    let files = Vec::from_iter(rig.files.iter().map(|(path, text)| (path.clone(), text.clone().into())));
    let mut reload = |hash| {
        let (files, known) = (files.clone(), vec![("assets/a.bin".to_owned(), hash)]);
        rig.change(
            RulesRequest::Reload {
                files,
                known,
                source: String::new(),
                mode: ReloadMode::Asked,
                dry_run: false,
            }
            .by("ada"),
        )
    };
    assert!(!reload(stored[0]).unwrap().changed);
    assert!(reload(Hash::of(b"lost")).unwrap_err().contains("assets/a.bin was not sent"));
}
