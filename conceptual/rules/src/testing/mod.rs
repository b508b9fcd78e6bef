//! The Lua side of `dee test`. A test is a coroutine in a VM of its own, with its own copy of the game, so it
//! outlives the rules that it tests. Each stretch between its calls on the harness is a transaction.

mod call;
mod compare;
mod stand_in;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use dee_compiler::{Diagnostic, Folder};
use dee_model::service::{ServiceOutcome, ServiceRequest};
use dee_model::time::Time;
use dee_model::value::Value;
use dee_script::{did_you_mean, to_lua, to_value};
use mlua::{Function, Lua, Thread, Value as LuaValue, Variadic};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

pub use self::call::{JoinOptions, TestCall, TestInput};
use crate::Conceptual;
use crate::runtime::{RunOptions, Vm, options};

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

/// For each of the game's services, the function that stands in for it, once the test has given one.
type StandIns = Rc<RefCell<BTreeMap<String, Option<Function>>>>;

/// A game's tests.
pub struct TestScript {
    vm: Vm,
    /// Runs the test that it is given.
    harness: Function,
    exchange: Rc<RefCell<Exchange>>,
    stand_ins: StandIns,
    /// The first error that a stand-in raised, which fails the test.
    stand_in_failure: Option<String>,
    seed: u64,
    random: Pcg64Mcg,
    running: Option<(Thread, Function)>,
}

impl TestScript {
    /// Loads a game with its tests. The seed is for the tests' own calls of `dee.random`.
    pub fn load(folder: &Folder, seed: u64) -> Result<Self, Vec<Diagnostic>> {
        let vm = Vm::load_with_tests(folder)?;
        let exchange = Rc::new(RefCell::new(Exchange { call: None, answer: Ok(Value::Nil) }));
        let stand_ins = StandIns::new(RefCell::new(
            vm.content.services.keys().map(|name| (name.clone(), None)).collect(),
        ));
        let sandbox = &vm.content.sandbox;
        let chunk = sandbox.lua().load(include_str!("harness.lua")).set_name("=[dee]");
        let harness = natives(sandbox.lua(), &exchange, &stand_ins)
            .and_then(|natives| chunk.call((natives, sandbox.yield_function())))
            .expect("the harness's own Lua loads");
        Ok(Self {
            vm,
            harness,
            exchange,
            stand_ins,
            stand_in_failure: None,
            seed,
            random: Pcg64Mcg::seed_from_u64(seed),
            running: None,
        })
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
        if let Some(failure) = self.stand_in_failure.take() {
            return TestStep::Failed(failure);
        }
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

    /// Has the test's stand-in answer a request, as a transaction of its own.
    pub fn serve(&mut self, rules: &mut Conceptual, now: Time, request: &ServiceRequest) -> ServiceOutcome {
        let Some(stand_in) = self.stand_ins.borrow().get(&request.service).cloned().flatten() else {
            return ServiceOutcome::Unreachable("the test has no t:service for it".to_owned());
        };
        let run = RunOptions { acting: None, read_only: false, seed: self.random.next_u64() };
        let (lua, mut outcome) = (self.vm.content.sandbox.lua(), None);
        let result = rules.run_external(now, |state| {
            self.vm.bind(state.borrow().schema());
            self.vm.run(state, run, |_, _| {
                let reply: LuaValue = stand_in.call(to_lua(lua, &stand_in::request_value(request))?)?;
                outcome = Some(stand_in::outcome(to_value(lua, &reply)?)?);
                Ok(())
            })
        });
        if let Err(failure) = result {
            self.stand_in_failure.get_or_insert(failure.to_string());
        }
        outcome.unwrap_or_else(|| ServiceOutcome::Failed("its stand-in failed".to_owned()))
    }
}

fn natives(lua: &Lua, exchange: &Rc<RefCell<Exchange>>, stand_ins: &StandIns) -> mlua::Result<mlua::Table> {
    let failed = mlua::Error::RuntimeError;
    let (natives, asking, answering) = (lua.create_table()?, exchange.clone(), exchange.clone());
    let prepare = move |lua: &Lua, (name, args): (String, Variadic<LuaValue>)| {
        let args = args.iter().map(|arg| options::data(lua, arg, &name)).collect::<mlua::Result<_>>()?;
        asking.borrow_mut().call = Some(call::parse(&name, args)?);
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
    let stand_ins = stand_ins.clone();
    let service = move |_: &Lua, (name, function): (String, Option<Function>)| {
        let mut stand_ins = stand_ins.borrow_mut();
        let suggestion = did_you_mean(&name, stand_ins.keys().map(String::as_str));
        let unknown = || failed(format!("game.toml has no service {name:?}{suggestion}"));
        stand_ins.get_mut(&name).map(|stand_in| *stand_in = function).ok_or_else(unknown)
    };
    natives.set("service", lua.create_function(service)?)?;
    natives.set("prepare", lua.create_function(prepare)?)?;
    natives.set("answer", lua.create_function(answer)?)?;
    natives.set("equal", lua.create_function(equal)?)?;
    natives.set("near", lua.create_function(near)?)?;
    natives.set("check_colon", lua.create_function(check_colon)?)?;
    Ok(natives)
}
