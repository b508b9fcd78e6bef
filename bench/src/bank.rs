//! The world of accounts that the `rules` and `reload` scenarios share.

use anyhow::{Result, bail};
use dee_model::ids::EntityId;
use dee_model::value::Value;
use rand::seq::IndexedRandom;

use crate::report::progress;
use crate::world::World;

/// As many as one transaction may be sure of spawning.
const ACCOUNTS_AT_ONCE: usize = 1000;

pub(crate) fn open(accounts: usize, placements: u32) -> Result<(World, Vec<EntityId>)> {
    progress(format_args!("making {accounts} entities"));
    let sheet = format!("name,count\nposts,{placements}\n");
    let mut world = World::start("bank", &[("data/placements.csv", &sheet)], &[])?;
    let mut ids = Vec::with_capacity(accounts);
    while ids.len() < accounts {
        let count = ACCOUNTS_AT_ONCE.min(accounts - ids.len());
        let Value::Table(opened) =
            world.operator().eval(&format!("dee.find('bank'):open_accounts({count})"))?
        else {
            bail!("the bank opened no accounts");
        };
        for account in opened.into_values() {
            let Value::Entity(id) = account else { bail!("{account:?} is not an account") };
            ids.push(id);
        }
    }
    Ok((world, ids))
}

pub(crate) fn two_of(accounts: &[EntityId]) -> [EntityId; 2] {
    accounts.sample_array(&mut rand::rng()).expect("there are at least two accounts")
}
