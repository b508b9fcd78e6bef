//! What `help` prints. Commands are typed in English, whatever the language.

use dee_model::tr;

use crate::output::{say, translate};

const COMMANDS: [(&str, &str); 25] = [
    ("look", tr!("what is round you, and any open question; `look all` includes scenery")),
    ("look at THING", tr!("one thing, and what can be done with it; `look at me` for your own verbs")),
    ("go to THING", tr!("walk, swim, ride or drive there; or `go to X Y Z`")),
    ("fire at THING", tr!("fire your weapon; or `fire at X Y Z`")),
    ("north, go east 20", tr!("walk that way; also n, ne, e and so on")),
    ("move north up 2", tr!("press that way for some seconds, whatever is there; this climbs ladders")),
    ("jump, dive, rise", tr!("each may have a direction and some seconds, such as `jump east` or `dive 3`")),
    ("modes", tr!("your ways of moving; a name such as `sprint` turns one on or off")),
    ("steer left 2", tr!("work the controls for some seconds: forward, back, left, right, up or down")),
    ("aim at THING", tr!("for later verbs; or `aim at X Y Z`, `aim north` or `aim off`")),
    ("inventory", tr!("what you hold")),
    ("VERB THING", tr!("such as `take key`, `put hat on cat` or `say hello`; you walk into reach first")),
    ("VERB at THING for 2", tr!("aim a verb, and hold it for some seconds, such as `shoot at deer for 2`")),
    ("1, 2, 3", tr!("choose from the list that was shown last")),
    ("BUTTON ROW", tr!("press a button of the open panel by name, such as `buy hat`")),
    ("screens", tr!("the open screens; `screen NAME` reads one out, and `close NAME` closes it")),
    ("press BUTTON", tr!("press a button of a screen, by its label or its number")),
    ("set INPUT VALUE", tr!("fill in an input of a screen, such as `set name Ada` or `2 Ada`")),
    ("drag SLOT to SLOT", tr!("such as `drag sword to hand` or `drag 3 to 7`")),
    ("language TAG", tr!("read the game in another language, such as `language fr`")),
    ("X Y Z", tr!("a position, in metres east, up and south; or `here`, or a thing's name")),
    ("emote NAME", tr!("such as `emote wave`")),
    ("wait SECONDS", tr!("let time pass")),
    ("stop", tr!("give up what you are doing")),
    ("quit", tr!("leave")),
];

pub(crate) fn print() {
    COMMANDS.iter().for_each(|(command, meaning)| say(format!("{command:20}{}", translate(meaning))));
}
