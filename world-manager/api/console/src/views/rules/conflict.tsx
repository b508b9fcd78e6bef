// A draft beside the live text, when someone else has changed its file.

import { Comparison } from "../../editor";
import { Button } from "../../parts";
import { routeTo } from "../../route";
import { drafts } from "./drafts";

export function Conflict({ path, settled }: { path: string; settled: () => void }) {
  const [theirs, mine] = [drafts.live(path), drafts.text(path)];
  const deed = theirs === null ? "deleted" : drafts.draft(path)?.original === null ? "made" : "changed";
  const choose = (settle: () => void) => () => {
    settle();
    settled();
  };
  return (
    <div class="conflict">
      <div class="verdict warn">
        <b>
          Conflict: someone else has {deed} {path} since you began.
        </b>
        <p>An arrow copies a part of their text into yours.</p>
        <div class="tools">
          <Button once onClick={choose(() => drafts.keep(path, theirs))}>
            Keep mine
          </Button>
          <Button once onClick={choose(() => drafts.discard(path))}>
            Take theirs
          </Button>
        </div>
      </div>
      <div class="sides">
        <h3>Theirs, which is live {theirs === null && <small>deleted</small>}</h3>
        <h3>Yours {mine === null && <small>deleted</small>}</h3>
      </div>
      <Comparison
        path={path}
        theirs={theirs ?? ""}
        mine={mine ?? ""}
        edit={mine === null ? undefined : (text) => drafts.edit(path, text)}
      />
    </div>
  );
}

/** Leads to the conflicts in files other than the one that is open. */
export function OtherConflicts({ path }: { path: string }) {
  const others = drafts.conflicts().filter((other) => other !== path);
  return (
    <>
      {others.map((other) => (
        <p key={other} class="verdict warn">
          Your edit to <a href={routeTo("rules", other)}>{other}</a> is in conflict with someone else's.
        </p>
      ))}
    </>
  );
}
