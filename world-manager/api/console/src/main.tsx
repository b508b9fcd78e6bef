// The page's frame, and the way between views. A view is offered if the API's root has the link that it needs.

import { type FunctionComponent, render } from "preact";
import { useEffect, useLayoutEffect } from "preact/hooks";
import { ROOT, token } from "./api";
import { Dialogs } from "./dialog";
import * as format from "./format";
import { HealthBanner } from "./health";
import { useLive } from "./live";
import { Notices } from "./notices";
import { Badge, Banner, Button } from "./parts";
import type { Root } from "./resources";
import { routeTo, useRoute, type ViewProps } from "./route";
import { resumeSession, signingOut, signOut, signOutProblem } from "./session";
import { SignIn } from "./sign-in";
import { useStore } from "./store";
import { Balance } from "./views/balance";
import { Cluster } from "./views/cluster";
import { Debug } from "./views/debug";
import { Inspector } from "./views/inspector";
import { WorldMap } from "./views/map";
import { Players } from "./views/players";
import { Rules } from "./views/rules";

const VIEWS: [name: string, link: string, view: FunctionComponent<ViewProps>][] = [
  ["Map", "worlds", WorldMap],
  ["Inspector", "types", Inspector],
  ["Balance", "classes", Balance],
  ["Rules", "files", Rules],
  ["Debug", "errors", Debug],
  ["Players", "accounts", Players],
  ["Cluster", "nodes", Cluster],
];

function Console() {
  const live = useLive<Root>(ROOT, 2);
  const { data: root, problem } = live;
  const [wanted, ...route] = useRoute();
  useEffect(() => {
    document.title = `${root?.title || "DEE"} console`;
  }, [root?.title]);
  // A view opens at its top, however far down the last one was.
  useLayoutEffect(() => {
    if (wanted) scrollTo(0, 0);
  }, [wanted]);
  if (!root?.caller) {
    return (
      <>
        <HealthBanner root={live} />
        {root && <SignIn root={root} />}
        {!root && (
          <p class="sign-in quiet">
            {problem ? token.value && <Button onClick={signOut}>Sign out</Button> : "Loading…"}
          </p>
        )}
      </>
    );
  }
  const views = VIEWS.filter(([, link]) => root.links[link]);
  const [current, , View] = views.find(([name]) => name.toLowerCase() === wanted) ?? views[0] ?? [];
  return (
    <>
      <div class="frame">
        <header class="top">
          <h1>
            <img src="/console/icon.svg" alt="" width="22" /> <span>{root.title || "DEE"}</span>
          </h1>
          <nav>
            {views.map(([name]) => (
              <a key={name} href={routeTo(name.toLowerCase())} aria-current={name === current ? "page" : undefined}>
                {name}
              </a>
            ))}
          </nav>
          <div class="tools">
            {problem ? (
              <Badge kind="bad">not answering</Badge>
            ) : (
              <Badge kind="good">v{root.content_version} live</Badge>
            )}
            <bdi class="quiet who">{root.caller.name}</bdi>
            <Button onClick={signOut}>Sign out</Button>
          </div>
        </header>
        <HealthBanner root={live} />
      </div>
      <main>
        {View ? (
          <View root={root} route={route} />
        ) : (
          <p class="card">The console is for staff. An operator can give your account a role.</p>
        )}
      </main>
      <Dialogs />
    </>
  );
}

function SignOutBanner() {
  const [tokens, problem] = [useStore(signingOut), useStore(signOutProblem)];
  if (tokens.length === 0) return null;
  if (!problem) return <Banner tone="warn">Signing out…</Banner>;
  return (
    <Banner tone="bad">
      Could not sign out, so your session is still open. {format.sentence(problem)} Leave this tab open, and it keeps
      trying.
    </Banner>
  );
}

function Page() {
  // The key drops all that was loaded with one token when another is used.
  return (
    <>
      <SignOutBanner />
      <Console key={useStore(token)} />
      <Notices />
    </>
  );
}

resumeSession();
render(<Page />, document.body);
