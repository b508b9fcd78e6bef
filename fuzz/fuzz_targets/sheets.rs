//! Loads each input as a game's balance sheet.

#![no_main]

use dee_compiler::Content;
use dee_compiler::Folder;
use dee_fuzz::sow;
use dee_model::value::Value;
use dee_script::{Budget, to_value};

const PATH: &str = "data/sheet.csv";
const BYTE_ORDER_MARK: &str = "\u{feff}";
const SEEDS: [&str; 5] = [
    "name,damage,weight,auto,label\nrevolver,12,1.5,false,\"Six, \"\"shooter\"\"\"\nrifle,-3,\"1,250.25\",true,\n",
    "\u{feff}name;price;share;ok\r\nbread;1.234,5 €;12 %;WAHR\r\nsalt;(3);1e-3;FALSE\r\n",
    "sep=|\nlevel|xp|note\n1|100|\"two\nlines\"\n2|$2 000|2026-01-31\n",
    "Prices\n\n\tName\tCost\n\tnaïve\t0x10\n\t007\t#DIV/0!\n",
    "name,a,A\nx,1\nx,\"2\n",
];

libfuzzer_sys::fuzz_target!(init: sow("sheets", SEEDS), |bytes: &[u8]| {
    let outcome = read(bytes);
    if let Err(lines) = &outcome {
        let last = 1 + bytes.iter().filter(|byte| b"\r\n".contains(byte)).count() as u32;
        assert!(!lines.is_empty() && lines.iter().all(|line| (1..=last).contains(line)), "{lines:?}");
    }
    match str::from_utf8(bytes) {
        Ok(text) if !text.contains('\r') && !text.starts_with(BYTE_ORDER_MARK) => {
            let from_windows = format!("{BYTE_ORDER_MARK}{}", text.replace('\n', "\r\n"));
            assert_eq!(outcome, read(from_windows.as_bytes()));
        }
        Ok(_) => {}
        Err(_) => assert!(outcome.is_err(), "text in another encoding is accepted"),
    }
});

/// The sheet as the rules see it, or the line of each mistake. Converting it refuses NaN and infinity.
fn read(sheet: &[u8]) -> Result<Value, Vec<u32>> {
    let folder = Folder::from_files([("game.toml", &b""[..]), (PATH, sheet)]);
    let Content { sandbox, .. } = dee_compiler::load(&folder, &|_, _| Ok(())).map_err(|mistakes| {
        assert!(mistakes.iter().all(|mistake| mistake.file == PATH), "{mistakes:?}");
        mistakes.iter().map(|mistake| mistake.line).collect::<Vec<_>>()
    })?;
    let chunk = sandbox.compile_eval("dee.data.sheet").unwrap();
    Ok(sandbox.run(Budget::HANDLER, || to_value(sandbox.lua(), &chunk.call(())?)).unwrap())
}
