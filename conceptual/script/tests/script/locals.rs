//! Locals at an error, and recordings.

use dee_script::{Budget, Frame, MAX_RECORDED_LINES, Sandbox, ScriptError, ValuePreview, call, record_lines};

fn run(sandbox: &Sandbox, source: &str) -> Result<i64, ScriptError> {
    let chunk = sandbox.compile("a.lua", source).unwrap();
    sandbox.run(Budget::HANDLER, || call(sandbox.lua(), &chunk, 7))
}

fn shown(locals: &[(String, ValuePreview)]) -> String {
    let local = |(name, value): &(String, ValuePreview)| match value {
        ValuePreview::Text(text) => format!("{name}={text}"),
        ValuePreview::Entity(id) => format!("{name}=#{id}"),
    };
    locals.iter().map(local).collect::<Vec<_>>().join(" ")
}

#[test]
fn an_error_has_the_locals_of_the_function_that_raised_it() {
    let source = "local function pay(price)
                    for _, coin in ipairs({ 'gold' }) do local purse = { price } return @ end
                  end
                  local unseen = pcall(error, 'caught')
                  return pay(...) + 1";
    for failing in ["purse.size + 1", "('x'):rep({})", "error('no')"] {
        let fault = run(&Sandbox::new(), &source.replace('@', &format!("({failing})"))).unwrap_err();
        assert_eq!(shown(&fault.locals), r#"price=7 _=1 coin="gold" purse={ 7 }"#, "{failing}");
        assert_eq!((fault.diagnostic.line, fault.traceback.lines().count()), (2, 2), "{fault}");
    }
}

#[test]
fn a_recording_has_each_line_with_its_locals_as_they_were() {
    let source = "local n = ...\nlocal function double(m)\nreturn m * 2 end\nn = double(n)\nreturn n";
    let sandbox = Sandbox::new();
    let (result, lines) = record_lines(|| run(&sandbox, source));
    let line = |frame: &Frame| format!("{}/{} {}", frame.line, frame.depth, shown(&frame.locals));
    let expected = ["1/0 ", "3/0 n=7", "4/0 n=7 double=a function", "3/1 m=7", "5/0 n=14 double=a function"];
    assert_eq!(
        (result.unwrap(), Vec::from_iter(lines.iter().map(line))),
        (14, expected.map(String::from).into())
    );
    assert_eq!(record_lines(|| ()).1, []);
}

#[test]
fn a_recorded_runaway_is_cut_short_and_still_stopped() {
    let source = "local big = {} for i = 1, 1e5 do big[i] = i end\nwhile true do\npcall(error)\nend";
    let sandbox = Sandbox::new();
    let (result, lines) = record_lines(|| run(&sandbox, source));
    assert!(result.unwrap_err().over_budget);
    assert_eq!(lines.len(), MAX_RECORDED_LINES + 1);
}
