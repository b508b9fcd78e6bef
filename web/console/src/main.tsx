// The page: signing in, and the way between views. A view is offered if the API's root has the link that it needs.

import { type FunctionComponent, render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { formOf, routeTo, setToken, submit, useLive, useRoute } from "./api";
import { Badge, Button, Notices } from "./parts";
import type { Root } from "./resources";
import { Balance } from "./views/balance";
import { Cluster } from "./views/cluster";
import { Debug } from "./views/debug";
import { Inspector } from "./views/inspector";
import { WorldMap } from "./views/map";
import { Players } from "./views/players";
import { Rules } from "./views/rules";

export interface ViewProps {
  root: Root;
  /** What follows the view's name in the address. */
  route: string[];
}

const VIEWS: [name: string, link: string, view: FunctionComponent<ViewProps>][] = [
  ["Map", "worlds", WorldMap],
  ["Inspector", "types", Inspector],
  ["Balance", "classes", Balance],
  ["Rules", "files", Rules],
  ["Debug", "errors", Debug],
  ["Players", "accounts", Players],
  ["Cluster", "nodes", Cluster],
];

function SignIn({ root }: { root: Root }) {
  const [problem, setProblem] = useState<string>();
  const signIn = (event: SubmitEvent) => {
    event.preventDefault();
    const filled = new FormData(event.currentTarget as HTMLFormElement);
    const [name, password] = [String(filled.get("name")), String(filled.get("password"))];
    const form = formOf(root, "sign_in");
    if (!form) return;
    submit<{ token: string }>(form, { name, password }).then(
      ({ token }) => setToken(token),
      (error: Error) => setProblem(error.message),
    );
  };
  const takeToken = (event: SubmitEvent) => {
    event.preventDefault();
    setToken(String(new FormData(event.currentTarget as HTMLFormElement).get("token")).replace(/[^!-~]/g, ""));
    setProblem("That token does not work.");
  };
  return (
    <main class="sign-in card">
      <img src="/console/icon.svg" alt="" width="44" />
      <h1>{root.title || "DEE"}</h1>
      <form onSubmit={signIn}>
        <input name="name" aria-label="Name" placeholder="Name" autocomplete="username" required />
        <input
          name="password"
          type="password"
          aria-label="Password"
          placeholder="Password"
          autocomplete="current-password"
          required
        />
        <button type="submit" class="primary">
          Sign in
        </button>
      </form>
      <p class="quiet">
        Or open the link that <code>dee run</code> printed, or paste a token from <code>dee token create</code>.
      </p>
      <form onSubmit={takeToken}>
        <input name="token" type="password" aria-label="Token" placeholder="Token" required />
        <button type="submit">Use token</button>
      </form>
      {problem && <p class="problem">{problem}</p>}
    </main>
  );
}

function Console() {
  const { data: root, problem } = useLive<Root>("/api", 2);
  const [wanted, ...route] = useRoute();
  useEffect(() => {
    document.title = `${root?.title || "DEE"} console`;
  }, [root?.title]);
  if (!root) return <p class="sign-in quiet">{problem?.message ?? "Loading…"}</p>;
  if (!root.caller) return <SignIn root={root} />;

  const views = VIEWS.filter(([, link]) => root.links[link]);
  const [current, , View] = views.find(([name]) => name.toLowerCase() === wanted) ?? views[0] ?? [];
  const signOut = async () => {
    const form = formOf(root, "sign_out");
    // A named token is not a session, and is only forgotten here.
    if (form) await submit(form).catch(() => {});
    setToken(null);
  };
  return (
    <>
      <header class="top">
        <h1>
          <img src="/console/icon.svg" alt="" width="22" /> {root.title || "DEE"}
        </h1>
        <nav>
          {views.map(([name]) => (
            <a key={name} href={routeTo(name.toLowerCase())} aria-current={name === current ? "page" : undefined}>
              {name}
            </a>
          ))}
        </nav>
        <div class="tools">
          {problem ? <Badge kind="bad">not answering</Badge> : <Badge kind="good">v{root.content_version} live</Badge>}
          <span class="quiet who">{root.caller.name}</span>
          <Button onClick={signOut}>Sign out</Button>
        </div>
      </header>
      <main>
        {View ? (
          <View root={root} route={route} />
        ) : (
          <p class="card">The console is for staff. An operator can give your account a role.</p>
        )}
      </main>
      <Notices />
    </>
  );
}

function takeTokenFromLink(): void {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return;
  history.replaceState(null, "", location.pathname);
  setToken(token);
}

takeTokenFromLink();
addEventListener("hashchange", takeTokenFromLink);
render(<Console />, document.body);
