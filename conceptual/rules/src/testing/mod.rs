//! The Lua side of `dee test`. A test is a coroutine in a VM of its own, with its own copy of the game, so it
//! outlives the rules that it tests. Each stretch between its calls on the harness is a transaction.

mod compare;

use std::cell::RefCell;
use std::rc::Rc;

use dee_compiler::{Diagnostic, Folder};
use dee_model::ids::EntityId;
use dee_model::space::Vector;
use dee_model::time::Time;
use dee_model::value::Value;
use dee_script::{describe, to_lua, to_value};
use mlua::{Function, Lua, Thread, Value as LuaValue, Variadic};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::Conceptual;
use crate::limits::MAX_SECONDS;
use crate::runtime::options::Options;
use crate::runtime::{RunOptions, Vm, options};
use crate::state::RuleError;

/// What a test asks of its harness. Players are named by account.
#[derive(Clone, Debug, PartialEq)]
pub enum TestCall {
    /// Run the world for so many seconds.
    Advance(f64),
    /// Stop every part, let so many seconds pass, start it from the store and reconnect the players.
    Restart(f64),
    /// Describe a body.
    Body(EntityId),
    /// Connect a client, and answer with its avatar.
    Join(String),
    /// Have a client quit.
    Quit(String),
    /// Walk there in a straight line.
    WalkTo(String, Vector),
    Act {
        player: String,
        target: EntityId,
        verb: String,
        args: Vec<(String, Value)>,
    },
    /// List the verbs that an entity offers a player.
    Menu(String, EntityId),
    /// Describe an entity as a client has it.
    Sees(String, EntityId),
    /// List the lines that a player has been told.
    Messages(String),
    /// Connect a client that the brain of this name plays, and answer with its avatar.
    JoinWithBrain(String, String),
    /// Fire at a vector or an entity.
    Fire(String, Value),
    /// Walk to a vector or an entity, by a path round obstacles.
    GoTo(String, Value),
    /// Describe a player's open dialogue.
    Dialog(String),
    /// Answer it, with a choice's text or its place from 1. Nil closes it.
    Choose(String, Value),
    /// Describe a player's open panel.
    Panel(String),
    /// Press that panel's first button with this label.
    Press(String, String),
    /// Give up a timed verb.
    Cancel(String),
    Emote(String, String),
}

/// Where a test has got to.
#[derive(Clone, Debug, PartialEq)]
pub enum TestStep {
    /// It waits for the answer to this.
    Call(TestCall),
    Passed,
    /// It has ended with this error, which names its file and line.
    Failed(String),
}

/// Why a test's call failed. The test sees it as a Lua error.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct TestCallError(pub String);

/// What passes between a test and its harness across a yield.
struct Exchange {
    call: Option<TestCall>,
    answer: Result<Value, TestCallError>,
}

/// A game's tests.
pub struct TestScript {
    vm: Vm,
    /// Runs the test that it is given.
    harness: Function,
    exchange: Rc<RefCell<Exchange>>,
    seed: u64,
    random: Pcg64Mcg,
    running: Option<(Thread, Function)>,
}

impl TestScript {
    /// Loads a game with its tests. The seed is for the tests' own calls of `dee.random`.
    pub fn load(folder: &Folder, seed: u64) -> Result<Self, Vec<Diagnostic>> {
        let vm = Vm::load_with_tests(folder)?;
        let exchange = Rc::new(RefCell::new(Exchange { call: None, answer: Ok(Value::Nil) }));
        let sandbox = &vm.content.sandbox;
        let chunk = sandbox.lua().load(include_str!("harness.lua")).set_name("=[dee]");
        let harness = natives(sandbox.lua(), &exchange)
            .and_then(|natives| chunk.call((natives, sandbox.yield_function())))
            .expect("the harness's own Lua loads");
        Ok(Self { vm, harness, exchange, seed, random: Pcg64Mcg::seed_from_u64(seed), running: None })
    }

    /// Every test's name, in order.
    pub fn names(&self) -> Vec<String> {
        self.vm.content.tests.iter().map(|test| test.name.clone()).collect()
    }

    /// Makes ready the test at this place in [`Self::names`], in place of any other.
    pub fn begin(&mut self, index: usize) {
        self.vm.forget_tables();
        self.random = Pcg64Mcg::seed_from_u64(self.seed);
        let thread = self
            .vm
            .content
            .sandbox
            .lua()
            .create_thread(self.harness.clone())
            .expect("a thread fits in memory");
        self.running = Some((thread, self.vm.content.tests[index].function.clone()));
    }

    /// Runs the test as one transaction until its next call, giving it the answer to its last.
    pub fn resume(
        &mut self,
        rules: &mut Conceptual,
        now: Time,
        answer: Result<Value, TestCallError>,
    ) -> TestStep {
        let (thread, test) = self.running.as_ref().expect("`resume` follows `begin`");

        self.exchange.replace(Exchange { call: None, answer });

        let run = RunOptions { acting: None, read_only: false, seed: self.random.next_u64() };
        let result = rules.run_external(now, |state| {
            self.vm.bind(state.borrow().schema());
            self.vm.run(state, run, |runtime, _| {
                // A test may check that a method refuses, with `pcall`.
                thread.resume::<()>(test).inspect(|()| runtime.context.clear_refusal())
            })
        });
        match result {
            Ok(()) => self.exchange.borrow_mut().call.take().map_or(TestStep::Passed, TestStep::Call),
            Err(failure) => TestStep::Failed(failure.to_string()),
        }
    }
}

fn natives(lua: &Lua, exchange: &Rc<RefCell<Exchange>>) -> mlua::Result<mlua::Table> {
    let failed = mlua::Error::RuntimeError;
    let (natives, asking, answering) = (lua.create_table()?, exchange.clone(), exchange.clone());
    let prepare = move |lua: &Lua, (name, args): (String, Variadic<LuaValue>)| {
        let args = args.iter().map(|arg| options::data(lua, arg, &name)).collect::<mlua::Result<_>>()?;
        asking.borrow_mut().call = Some(parse(&name, args)?);
        Ok(())
    };
    let answer = move |lua: &Lua, ()| {
        to_lua(lua, &answering.borrow().answer.clone().map_err(|error| failed(error.0))?)
    };
    let equal = move |lua: &Lua, (actual, expected): (LuaValue, LuaValue)| {
        // What is not data, such as a function or infinity, can still be equal to itself.
        if actual == expected {
            return Ok(());
        }
        Ok(compare::equal(&to_value(lua, &actual)?, &to_value(lua, &expected)?)?)
    };
    let near = move |lua: &Lua, (actual, expected, tolerance): (LuaValue, LuaValue, LuaValue)| {
        Ok(compare::near(&to_value(lua, &actual)?, &to_value(lua, &expected)?, &to_value(lua, &tolerance)?)?)
    };
    let check_colon = move |_: &Lua, (colon, name): (bool, String)| {
        colon.then_some(()).ok_or_else(|| failed(format!("{name} is a method, so call it with a colon")))
    };
    natives.set("prepare", lua.create_function(prepare)?)?;
    natives.set("answer", lua.create_function(answer)?)?;
    natives.set("equal", lua.create_function(equal)?)?;
    natives.set("near", lua.create_function(near)?)?;
    natives.set("check_colon", lua.create_function(check_colon)?)?;
    Ok(natives)
}

fn parse(name: &str, args: Vec<Value>) -> Result<TestCall, RuleError> {
    let mut args = args.into_iter();
    let mut next = || args.next().unwrap_or_default();
    let target = format!("what {name} is given");
    let player = |value| options::text(value, "a player's name");
    let aim = |value| match value {
        Value::Entity(_) => Ok(value),
        _ => options::vector(value, &target).map(Value::Vector),
    };
    let choice = |value| match value {
        Value::Nil | Value::Text(_) | Value::Integer(_) => Ok(value),
        _ => {
            Err(RuleError(format!("a choice is its text or its place in the list, not {}", describe(&value))))
        }
    };
    Ok(match name {
        "advance" => TestCall::Advance(options::number(next(), 0.0..=MAX_SECONDS, "the seconds to advance")?),
        "restart" => TestCall::Restart(0.0),
        "skip" => TestCall::Restart(options::number(next(), 0.0..=MAX_SECONDS, "the seconds to skip")?),
        "body" => TestCall::Body(options::entity(next(), &target)?),
        "join" => {
            let (player, mut given) = (player(next())?, Options::new(next(), "t:join's table", &["brain"])?);
            match given.take("brain", options::text)? {
                Some(brain) => TestCall::JoinWithBrain(player, brain),
                None => TestCall::Join(player),
            }
        }
        "quit" => TestCall::Quit(player(next())?),
        "walk_to" => TestCall::WalkTo(player(next())?, options::vector(next(), &target)?),
        "act" => TestCall::Act {
            player: player(next())?,
            target: options::entity(next(), &target)?,
            verb: options::text(next(), "a verb's name")?,
            args: options::named(next(), "a verb's arguments")?,
        },
        "menu" => TestCall::Menu(player(next())?, options::entity(next(), &target)?),
        "sees" => TestCall::Sees(player(next())?, options::entity(next(), &target)?),
        "messages" => TestCall::Messages(player(next())?),
        "fire" => TestCall::Fire(player(next())?, aim(next())?),
        "go_to" => TestCall::GoTo(player(next())?, aim(next())?),
        "dialog" => TestCall::Dialog(player(next())?),
        "choose" => TestCall::Choose(player(next())?, choice(next())?),
        "panel" => TestCall::Panel(player(next())?),
        "press" => TestCall::Press(player(next())?, options::text(next(), "a button's label")?),
        "cancel" => TestCall::Cancel(player(next())?),
        "emote" => TestCall::Emote(player(next())?, options::text(next(), "an emote's name")?),
        _ => unreachable!("the harness makes no other call"),
    })
}
