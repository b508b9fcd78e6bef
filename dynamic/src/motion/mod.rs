pub(crate) mod drive_sweep;
